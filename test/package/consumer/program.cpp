// A program that links Ingot.

extern "C" void print_a_sum();

int main() { print_a_sum(); }
