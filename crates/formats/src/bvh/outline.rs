//! What a file's hierarchy alone says, for planning a batch.

use std::path::Path;

use crate::files::Files;
use crate::text;

/// The bytes read at first: enough for the hierarchy of a body with fingers. A longer one is read again with more.
const USUAL_BYTES: usize = 1 << 15;

/// The parent of each joint, or none if the hierarchy cannot be read. The motion is not read.
pub(crate) fn parents(path: &Path, files: &dyn Files) -> Option<Vec<Option<usize>>> {
    let mut wanted = USUAL_BYTES;
    loop {
        let head = files.head(path, wanted)?;
        let text = text::decode(&head);
        match super::header(&text, &mut Vec::new()) {
            // A head that was cut between two roots looks like a whole hierarchy, but nothing follows it.
            Ok((joints, rest)) if head.len() < wanted || !rest.clone().word().is_empty() => {
                return Some(joints.iter().map(|joint| joint.parent).collect());
            }
            _ if head.len() < wanted => return None,
            _ => wanted = wanted.checked_mul(8)?,
        }
    }
}
