site = {}
