//! One small picture of one moment: the take beside the result.

use retarget_core::error::Result;

use super::bitmap::Bitmap;
use super::renderer::{Renderer, Subject};
use super::{Shot, sheet, unencodable};
use crate::{Preview, PreviewClip};

/// The width and the height of each of a still's two panels, in pixels.
const PANEL: [usize; 2] = [160, 180];

/// A character made ready for any number of stills.
pub struct Studio<'a> {
    renderer: Renderer<'a>,
    shot: Shot,
}

pub struct Still {
    pub png: Vec<u8>,
    pub size: [usize; 2],
    /// Where the joint that was asked for is, as shares of the width and the height from the top left.
    pub spot: Option<[f32; 2]>,
}

impl<'a> Studio<'a> {
    /// Readies the preview's character. The preview's own clips, and what is wrong with its textures, are ignored.
    pub fn new(preview: &'a Preview, shot: Shot) -> Self {
        Self { renderer: Renderer::new(preview, &mut Vec::new()), shot }
    }

    pub fn still(&self, clip: &PreviewClip, time: f32, joint: Option<usize>) -> Result<Still> {
        let framed = self.renderer.frame_moment(clip, &self.shot, time);
        let size = [2 * PANEL[0], PANEL[1]];
        let source = clip.source.as_ref().map(|source| Subject::Source(source, clip.rate));
        let mut picture = Bitmap::blank(size[0], size[1]);
        for (subject, left) in source.map(|source| (source, 0)).into_iter().chain([(framed.subjects[0].1, PANEL[0])]) {
            picture.paste(&self.renderer.panel(&framed, subject, time, PANEL, ""), left, 0);
        }
        let spot = joint.map(|joint| {
            let place = self.renderer.pose(Some(&clip.animation), time)[joint].translation;
            let pixel = self.renderer.camera(&framed, time, PANEL, 0).project(place);
            [(PANEL[0] as f32 + pixel.x) / size[0] as f32, pixel.y / size[1] as f32]
        });
        Ok(Still { png: sheet::encode(&picture, size[1]).map_err(unencodable)?, size, spot })
    }
}
