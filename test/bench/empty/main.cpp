// A program that does nothing, whose time is the cost of starting any process.

int main() {}
