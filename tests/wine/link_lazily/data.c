__declspec(dllimport) extern int parse_count;

int main(void) { return parse_count; }
