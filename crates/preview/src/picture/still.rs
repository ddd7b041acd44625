//! One small picture of one moment: the take beside the result.

use retarget_core::error::Result;

use super::bitmap::Bitmap;
use super::scene::{Scene, Subject};
use super::{Shot, sheet, unencodable};
use crate::{Preview, PreviewClip};

/// Of each of the two, in pixels.
const PANEL: [usize; 2] = [160, 180];

/// A character made ready for any number of stills.
pub struct Studio<'a> {
    scene: Scene<'a>,
    shot: Shot,
}

pub struct Still {
    pub png: Vec<u8>,
    pub size: [usize; 2],
    /// Where the joint that was asked for is, as shares of the width and the height from the top left.
    pub spot: Option<[f32; 2]>,
}

impl<'a> Studio<'a> {
    /// The show's own acts, and what is wrong with its textures, are ignored.
    pub fn new(show: &'a Preview, shot: Shot) -> Self {
        Self { scene: Scene::new(show, &mut Vec::new()), shot }
    }

    pub fn still(&self, act: &PreviewClip, time: f32, joint: Option<usize>) -> Result<Still> {
        let reel = self.scene.moment(act, &self.shot, time);
        let size = [2 * PANEL[0], PANEL[1]];
        let source = act.source.as_ref().map(|source| Subject::Source(source, act.rate));
        let mut picture = Bitmap::blank(size[0], size[1]);
        for (subject, left) in source.map(|source| (source, 0)).into_iter().chain([(reel.subjects[0].1, PANEL[0])]) {
            picture.paste(&self.scene.panel(&reel, subject, time, PANEL, ""), left, 0);
        }
        let spot = joint.map(|joint| {
            let place = self.scene.pose(Some(&act.animation), time)[joint].translation;
            let pixel = reel.dolly.at(time, PANEL, 0).project(place);
            [(PANEL[0] as f32 + pixel.x) / size[0] as f32, pixel.y / size[1] as f32]
        });
        Ok(Still { png: sheet::encode(&picture, size[1]).map_err(unencodable)?, size, spot })
    }
}
