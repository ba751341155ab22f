separator: '+'
