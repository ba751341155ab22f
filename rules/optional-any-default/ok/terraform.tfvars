jobs = [{}, { settings = [{ retries = 3 }] }]
