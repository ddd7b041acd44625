//! Statistics and filters over one value a frame.

use std::ops::{Add, Mul, Range};

/// 0 at `from` and before it, 1 at `to` and beyond it, and an S-curve between. `from` may be the greater.
#[inline]
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The value that a `share` of the values lies below.
pub fn percentile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    let rank = (values.len().checked_sub(1)? as f32 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

pub fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    percentile(values, 0.5)
}

/// The mean, or zero if there are no values.
pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, count), value| (sum + f64::from(value), count + 1));
    (sum / f64::from(count.max(1))) as f32
}

/// Up to `most` indices spread evenly over `0..count`.
pub fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    let taken = count.min(most);
    (0..taken).map(move |index| (2 * index + 1) * count / (2 * taken))
}

/// The unbroken stretches of `true`.
pub fn runs(flags: impl IntoIterator<Item = bool>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, _) in flags.into_iter().enumerate().filter(|(_, flag)| *flag) {
        match runs.last_mut() {
            Some(last) if last.end == index => last.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}

/// Joins sorted ranges that are at most `gap` apart.
pub fn bridged(ranges: impl IntoIterator<Item = Range<usize>>, gap: usize) -> Vec<Range<usize>> {
    let mut joined: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if range.start <= last.end + gap => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    joined
}

/// A range grown by `margin` at both ends, within `0..limit`.
pub fn widened(range: &Range<usize>, margin: usize, limit: usize) -> Range<usize> {
    range.start.saturating_sub(margin)..(range.end + margin).min(limit)
}

/// The known values, with straight lines across the gaps between them. The first and the last hold to the ends.
pub fn interpolated(known: &[Option<f32>]) -> Vec<f32> {
    let mut values: Vec<f32> = known.iter().map(|value| value.unwrap_or(0.0)).collect();
    for gap in runs(known.iter().map(Option::is_none)) {
        let before = gap.start.checked_sub(1).map(|index| values[index]);
        let after = values.get(gap.end).copied();
        let (from, to) = (before.or(after).unwrap_or(0.0), after.or(before).unwrap_or(0.0));
        for index in gap.clone() {
            values[index] = from + (to - from) * (index + 1 - gap.start) as f32 / (gap.len() + 1) as f32;
        }
    }
    values
}

/// A triangular moving average that reaches `radius` samples each way. It narrows at the ends, so trends survive.
pub fn smoothed<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(values: &[T], radius: usize) -> Vec<T> {
    let at = |index: usize| {
        let reach = radius.min(index).min(values.len() - 1 - index);
        let pairs = (1..=reach).map(|step| (values[index - step] + values[index + step]) * (reach + 1 - step) as f32);
        pairs.fold(values[index] * (reach + 1) as f32, T::add) * (1.0 / ((reach + 1) * (reach + 1)) as f32)
    };
    if values.len() <= 2 * radius {
        return (0..values.len()).map(at).collect();
    }
    // Away from the ends the taps are added one at a time to all samples, which vectorises.
    let inner = values.len() - 2 * radius;
    let weight = |step| (radius + 1 - step) as f32 / (radius + 1).pow(2) as f32;
    let mut means: Vec<T> = Vec::with_capacity(values.len());
    means.extend((0..radius).map(at).chain(values[radius..][..inner].iter().map(|&value| value * weight(0))));
    for step in 1..=radius {
        let pairs = values[radius - step..].iter().zip(&values[radius + step..]);
        let weight = weight(step);
        means[radius..].iter_mut().zip(pairs).for_each(|(mean, (&a, &b))| *mean = *mean + (a + b) * weight);
    }
    means.extend((radius + inner..values.len()).map(at));
    means
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_gaps_between_runs_are_bridged() {
        let found = runs("1101000110".chars().map(|flag| flag == '1'));
        assert_eq!(found, [0..2, 3..4, 7..9]);
        assert_eq!(bridged(found, 1), [0..4, 7..9]);
    }

    #[test]
    fn smoothing_keeps_a_ramp_to_its_ends() {
        let ramp: Vec<f32> = (0..9).map(|step| step as f32).collect();
        assert!(smoothed(&ramp, 3).iter().zip(&ramp).all(|(got, wanted)| (got - wanted).abs() < 1e-5));
    }
}
