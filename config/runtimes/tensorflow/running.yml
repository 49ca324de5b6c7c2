running: {}
