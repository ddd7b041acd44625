//! Damaged copies of a fixture, for tests that no input causes a panic.

/// Enough corruptions to hit each byte of a small fixture several times.
const CORRUPTIONS: usize = 20_000;

/// Every truncation of `bytes`, then seeded corruptions of a few bytes each.
pub(crate) fn variants(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(7);
    let corruptions = (0..CORRUPTIONS).map(move |_| {
        let mut damaged = bytes.to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..damaged.len());
            match random.u8(..4) {
                0 => damaged[at] = random.u8(..),
                1 => damaged[at] = bytes[random.usize(..bytes.len())],
                2 => damaged.insert(at, random.u8(b'0'..=b'9')),
                _ => drop(damaged.remove(at)),
            }
        }
        damaged
    });
    (0..bytes.len()).map(|length| bytes[..length].to_vec()).chain(corruptions)
}
