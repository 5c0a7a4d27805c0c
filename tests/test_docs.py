from generate import generated


def test_generated_files_are_current():
    for path, text in generated().items():
        assert path.read_text("utf-8") == text, f"run `make generate` to refresh {path.name}"
