def rehearse() -> None:
    """Nothing is left to do: each kernel is compiled when it is first called."""
