// Templates, lambdas and library calls, most of which the optimiser inlines.
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <vector>

namespace shop
{
template <typename Key> struct Index {
    std::map<Key, int> counts;

    __attribute__((noinline)) void add(const Key &key, int weight)
    {
        counts[key] += weight;
    }
};

__attribute__((noinline)) size_t order(std::vector<std::string> &names, unsigned seed)
{
    Index<std::string> index;
    for (auto &name : names) {
        seed = seed * 1103515245 + 12345;
        name = "a name too long to be kept in place " + std::to_string(seed >> 20);
        index.add(name, 1);
    }
    std::sort(names.begin(), names.end(), [](auto &a, auto &b) { return b < a; });
    return index.counts.size();
}
} // namespace shop

int main(int argc, char **argv)
{
    long milliseconds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 200;
    std::vector<std::string> names(5000);
    size_t total = 0;
    for (unsigned seed = 1; std::clock() < milliseconds * (CLOCKS_PER_SEC / 1000); seed++)
        total += shop::order(names, seed);
    return total == 0;
}
