//! Choosing and sorting items by a number.
//!
//! The standard sorts compile anew for each closure, at about 8 kB of code each. These share one sort, and pay for
//! that with a few allocations, so they are not for inner loops.

/// The item with the highest score, or the first of several that tie.
pub fn best_by<T>(items: impl IntoIterator<Item = T>, mut score: impl FnMut(&T) -> f32) -> Option<T> {
    let scored = items.into_iter().map(|item| (score(&item), item));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, item)| item)
}

/// Sorts by rising score, in the order of [`f32::total_cmp`]. Items that tie keep their order.
pub fn sort_by_score<T>(items: &mut [T], mut score: impl FnMut(&T) -> f32) {
    sort_by_rank(items, |item| rank_of(score(item)));
}

/// Sorts by a rising whole number, such as a frame. Items that tie keep their order.
pub fn sort_by_rank<T>(items: &mut [T], mut rank: impl FnMut(&T) -> usize) {
    swaps_to_sort(items.len(), &mut |index| rank(&items[index])).into_iter().for_each(|[a, b]| items.swap(a, b));
}

/// A whole number that rises with the score. The bits of a negative float rise as it falls, so they are inverted.
fn rank_of(score: f32) -> usize {
    (if score.is_sign_negative() { !score.to_bits() } else { (-score).to_bits() }) as usize
}

/// The swaps that put `count` items in order, given the rank at each index.
#[inline(never)]
fn swaps_to_sort(count: usize, rank: &mut dyn FnMut(usize) -> usize) -> Vec<[usize; 2]> {
    let mut order: Vec<(usize, usize)> = (0..count).map(|index| (rank(index), index)).collect();
    order.sort_unstable();
    let mut destinations = vec![0; count];
    for (destination, (_, index)) in order.into_iter().enumerate() {
        destinations[index] = destination;
    }
    let mut swaps = Vec::new();
    for index in 0..count {
        while destinations[index] != index {
            let destination = destinations[index];
            destinations.swap(index, destination);
            swaps.push([index, destination]);
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_sort_as_the_standard_stable_sort_has_them() {
        let scores = [0.0, -0.0, 1.5, -1.5, 2.0, -2.0, 1e-40, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN];
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..60 {
            let scores: Vec<f32> = (0..count).map(|_| scores[random.usize(..scores.len())]).collect();
            let mut wanted: Vec<usize> = (0..count).collect();
            let mut found = wanted.clone();
            wanted.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            sort_by_score(&mut found, |&index| scores[index]);
            assert_eq!(found, wanted);
        }
    }
}
