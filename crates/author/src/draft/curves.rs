//! Scales and morph weights, through the changes that mix, join or close drafts.

use retarget_core::data::deformation::Curve;

use super::Draft;

impl Draft {
    /// Takes the curves, in each frame, some of the way to those of another draft with the same frames. Those that the
    /// other lacks go only a `share` of that way to rest.
    pub(super) fn mix_curves(&mut self, other: &Self, share: f32, amount: &dyn Fn(usize) -> f32) {
        self.add_curves_of(other);
        for Curve { quantity, changes } in &mut self.curves {
            let theirs = other.curves.iter().find(|curve| curve.quantity == *quantity);
            for (frame, change) in changes.iter_mut().enumerate() {
                let way = theirs.map_or(-*change * share, |curve| curve.changes[frame] - *change);
                *change += way * amount(frame);
            }
        }
    }

    /// Goes on with the curves of another draft, whose first frame takes the place of this one's last.
    pub(super) fn join_curves(&mut self, next: &Self) {
        self.add_curves_of(next);
        for Curve { quantity, changes } in &mut self.curves {
            let theirs = next.curves.iter().find(|curve| curve.quantity == *quantity);
            changes.pop();
            changes.extend((0..next.frames()).map(|frame| theirs.map_or(0.0, |curve| curve.changes[frame])));
        }
    }

    /// Spreads the gap between the ends of each curve over all its frames.
    pub(super) fn close_curves(&mut self) {
        for Curve { changes, .. } in &mut self.curves {
            let period = changes.len() - 1;
            let step = (changes[0] - changes[period]) / period as f32;
            changes.iter_mut().enumerate().for_each(|(frame, change)| *change += step * frame as f32);
        }
    }

    /// Adds a curve at rest for each that only the other draft has.
    fn add_curves_of(&mut self, other: &Self) {
        for &Curve { quantity, .. } in &other.curves {
            if self.curves.iter().all(|curve| curve.quantity != quantity) {
                self.curves.push(Curve { quantity, changes: vec![0.0; self.frames()] });
            }
        }
    }
}
