//! Work on all cores.

use std::sync::OnceLock;

use rayon::prelude::*;

/// Makes a value for each index below `count`, in parallel, and returns them in order.
pub(super) fn map<T: Send + Sync>(count: usize, make: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let slots: Vec<OnceLock<T>> = (0..count).map(|_| OnceLock::new()).collect();
    for_each(count, &|index| _ = slots[index].set(make(index)));
    slots.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// The job is a trait object, so that rayon's scheduler is compiled once and not for each caller.
fn for_each(count: usize, job: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(job);
}
