//! Generic and trait code, so that the names need demangling.
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

struct Tally<K>(BTreeMap<K, u64>);

trait Count<K> {
    fn count(&mut self, key: K);
}

impl<K: Ord> Count<K> for Tally<K> {
    #[inline(never)]
    fn count(&mut self, key: K) {
        *self.0.entry(key).or_insert(0) += 1;
    }
}

#[inline(never)]
fn fill(mut seed: u64) -> usize {
    let mut tally = Tally(BTreeMap::new());
    for _ in 0..20000 {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        tally.count(seed >> 52);
    }
    tally.0.len()
}

fn main() {
    let start = Instant::now();
    let mut total = 0;
    while start.elapsed() < Duration::from_millis(300) {
        total += fill(total as u64);
    }
    assert!(total > 0);
}
