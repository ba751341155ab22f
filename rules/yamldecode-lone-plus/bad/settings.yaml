separator: +
