size: 9
