"""The machine and its services: files, Git, downloads, secrets, progress and errors."""
