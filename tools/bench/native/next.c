long Next(long number) { return number + 1; }
