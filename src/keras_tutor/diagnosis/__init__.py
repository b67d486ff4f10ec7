class Finding: ...


def diagnose(*a, **k):
    return []
