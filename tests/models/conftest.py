def pytest_configure(config):
    config.addinivalue_line("markers", "quick: its model needs no slow export")
