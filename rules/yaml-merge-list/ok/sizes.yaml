small: &small { disk: 10 }
fast: &fast { cores: 8 }
web:
  <<: *small
  <<: *fast
