// The forms that gcc's dump takes, for unit/gimple_test.c. It has no headers, so that it compiles at once.
typedef long Index;
enum class Kind : unsigned char { ROWS, COLUMNS };
struct Base { int rows; };
struct Shape : Base { Index strides[3]; union { int flags; float scale; }; };
struct Owner { Owner(); Owner(const Owner &); ~Owner(); Index size; };
struct Virtual { virtual int count() const; };
template <class T> struct Box { typedef T value_type; value_type value; value_type get() const; };

Owner::Owner() : size(3) {}
static int hidden(int n) { return n; }
inline int shared(int n) { return n; }
int elsewhere(int n);
extern int (*hook)(int);

struct Trait { const char *name; Index size; bool is_packed; int (*convert)(int); };
extern "C" const Trait TRAITS[2] = {{"a", -4, true, hidden}, {nullptr, 1L << 40, false, elsewhere}};
extern "C" { short grid[2][2] = {{1, 2}, {3, 4}}; char large[4097]; Shape zeros; }

extern "C" {
Index arithmetic(Index a, unsigned b) { return -(a < 3 ? a : 3) / (int)(b >> 2) + ~a % 5; }
Index fields(const Shape *shape, Kind kind) { return shape->strides[(int)kind] + shape->rows + shape->flags; }
int typedefs(Box<short> a, Box<Index> *b) { return a.get() + (b->value > 0); }
double reals(double x) { return x * 1.5e10 - __builtin_inf(); }
int unordered(double x) { if (__builtin_isunordered(x, 1.0 / x)) return 1; return 0; }
bool overflows(Index a) { Index product; return __builtin_mul_overflow(a, a, &product); }
int addressed(int n) { int *p = &n; return p[2]; }
float punned(Index a) { float x; __builtin_memcpy(&x, (char *)&a + 4, 4); return x; }
int calls(Virtual *v) { int (*f)(int) = elsewhere, (*g)(int) = hook; return shared(f(g(v->count()))); }
const char *strings(int (*f)(const char *, int)) { f("a\" = [b:1:2] (c), \\", 7); return 0; }
int assembly(int a) { int b, c; asm volatile("# \"[x]\"\n#" : "=r"(b), "=r"(c) : "r"(a)); return b; }

Index homonyms()
{
    Index sum = 0;
    for (int i = 0; i < 4; i++) sum += i;
    for (unsigned short i = 0; i < 4; i++) sum += i;
    return sum;
}

int cases(unsigned n)
{
    switch (n) {
    case 1 ... 4: return 5;
    case 4000000000: __builtin_abort();
    }
    return 6;
}

Index throws(int n)
{
    Owner owner;
    if (elsewhere(n)) throw 1;
    return owner.size;
}

int jumps(int n)
{
    void *targets[] = {&&one, &&two};
    goto *targets[n];
one: return 1;
two: return 2;
}
}

Owner named() { Owner owner; owner.size = 4; return owner; }
Owner forwarded() { return named(); }
template <class... T> int sum(T... args) { return [=] { return (args + ...); }(); }
template int sum(int, short);

static int undefined(int n);
static __thread int local;
struct Inlined { __attribute__((always_inline)) Inlined() {} };
int statics() { Inlined inlined; int (*f)(int) = undefined; return local; }
