from foldseek_files import foldseek  # noqa: F401
