//! Draws the panel that shows one subject of a preview at one time.

use std::iter::repeat;
use std::sync::{Mutex, PoisonError};

use nalgebra::Vector4;
use retarget_core::data::animation::Animation;
use retarget_core::data::appearance::Look;
use retarget_core::data::model::Mesh;
use retarget_core::error::Warning;
use retarget_core::math::lanes::{Quad, quad};
use retarget_core::math::{Affine, Mat3, UP, Vec3, horizontal};
use retarget_core::skin::{self, SkinMethod};

use super::bitmap::Bitmap;
use super::camera::{Camera, CameraPath};
use super::canvas::{Canvas, Corner, light};
use super::close_up::CloseUp;
use super::ground::{self, Footprint, Shadow};
use super::texture::Texture;
use super::{Color, Focus, Shot, Vec2, font, parallel};
use crate::data::SINKING;
use crate::extent::bones;
use crate::{Agent, Mark, Pin, Preview, PreviewClip, Source, bodily_points};

const BONE: Color = Color::new(0.42, 0.58, 0.85);
const SOURCE: Color = Color::new(0.98, 0.56, 0.22);
const PATH: Color = Color::new(0.75, 0.6, 0.25);
const PATH_RADIUS: f32 = 0.002;
/// A pin while it holds, and before and after that.
const PIN: [Color; 2] = [Color::new(0.93, 0.16, 0.55), Color::new(0.85, 0.68, 0.78)];
/// The radius of a stick, and of the ball at its end.
const STICK_RADIUS: f32 = 0.009;
const JOINT_RADIUS: f32 = 0.014;
/// A short stick, such as a finger's, has a radius of at most this share of its length.
const STOUTEST: f32 = 0.25;
/// The camera frames about this many of the vertices.
const FRAMED_POINTS: usize = 400;
/// A print stays this long after its contact, in seconds.
const PRINT_LIFE: f32 = 3.0;
const GAMMA: f32 = 2.2;
/// A label has dots of two pixels in a panel that is at least this wide, and else of one.
const WIDE_PANEL: usize = 190;
/// A panel is at least this many times as high as its label. A lower one gets a smaller label, or none.
const LABELS_HIGH: usize = 4;
/// Around a label, in dots.
const LABEL_INSET: usize = 5;

/// A preview made ready to draw.
pub(super) struct Renderer<'a> {
    preview: &'a Preview<'a>,
    /// The transform from the character's world to the picture's units.
    unit_from_world: Affine,
    /// The texture of each image; none if it could not be decoded.
    textures: Vec<Option<Texture>>,
    /// The RGBA of each vertex of each mesh.
    tints: Vec<Vec<Quad>>,
    /// Blank canvases, which panels borrow: fresh memory costs more than drawing on it.
    canvases: Mutex<Vec<Canvas>>,
}

/// One clip, or the rest pose, with its camera.
pub(super) struct FramedClip<'a> {
    pub name: &'a str,
    pub duration: f32,
    pub rate: f32,
    /// What is shown side by side, each with its label.
    pub subjects: Vec<(&'static str, Subject<'a>)>,
    pub framing: Framing,
    marks: &'a [Mark],
    paths: &'a [Vec<Vec3>],
    pins: &'a [Pin],
    /// The floor's velocity, in the picture's units.
    belt: Vec3,
}

/// What a camera keeps in view.
pub(super) enum Framing {
    Whole(CameraPath),
    Close(CloseUp),
}

#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// The character, which is at rest if it has no animation.
    Character(Option<&'a Animation>),
    /// The agents of a clip.
    Crowd(&'a PreviewClip),
    /// The take's stick figure, with its frames a second.
    Source(&'a Source, f32),
}

impl Subject<'_> {
    /// A source has the character's legs, so beside one that is mostly head it is enlarged, path and all, to be as tall.
    fn magnification(self) -> f32 {
        match self {
            Self::Character(_) | Self::Crowd(_) => 1.0,
            Self::Source(source, _) => source.stature.recip().max(1.0),
        }
    }
}

impl<'a> Renderer<'a> {
    pub fn new(preview: &'a Preview, warnings: &mut Vec<Warning>) -> Self {
        let images = &preview.appearance.images;
        let decoded = parallel::map(images.len(), |index| Texture::decode(&images[index]));
        let textures = decoded.into_iter().map(|texture| texture.map_err(|warning| warnings.push(warning)).ok());
        let looks = preview.model.meshes.iter().zip(&preview.appearance.looks);
        Self {
            preview,
            unit_from_world: Affine {
                linear: Mat3::identity() / preview.height,
                translation: -UP * preview.floor / preview.height,
            },
            textures: textures.collect(),
            tints: looks
                .map(|(mesh, look)| (0..mesh.positions.len()).map(|index| tint(look, index)).collect())
                .collect(),
            canvases: Mutex::default(),
        }
    }

    /// Each clip, or the rest pose if there are no clips, with each of its cameras.
    pub fn framed_clips(&self, shot: &Shot, with_source: bool) -> Vec<FramedClip<'a>> {
        let acts = &self.preview.acts;
        let views = shot.focus.len().max(1);
        let frame = |clip: Option<&'a PreviewClip>, focus: Option<&Focus>| {
            // A stick figure has nothing to show close up.
            let with_source = with_source && focus.is_none();
            let subjects = subjects(clip, with_source, shot.compare);
            let duration = clip.map_or(0.0, |clip| clip.duration);
            let framing = match focus {
                Some(focus) => Framing::Close(CloseUp::new(self.preview, &self.pose(None, 0.0), shot, focus)),
                None => Framing::Whole(self.follow(shot, duration, &subjects)),
            };
            FramedClip {
                name: clip.map_or("rest pose", |clip| &clip.animation.name),
                duration,
                rate: clip.map_or(1.0, |clip| clip.rate),
                subjects,
                framing,
                marks: clip.map_or(&[], |clip| &clip.marks),
                paths: clip.map_or(&[], |clip| &clip.paths),
                pins: clip.map_or(&[], |clip| &clip.pins),
                belt: clip.map_or(Vec3::zeros(), |clip| clip.belt / self.preview.height),
            }
        };
        parallel::map(acts.len().max(1) * views, |index| frame(acts.get(index / views), shot.focus.get(index % views)))
    }

    /// A path of the camera that keeps all the subjects in view.
    fn follow(&self, shot: &Shot, duration: f32, subjects: &[(&str, Subject)]) -> CameraPath {
        let characters = || subjects.iter().filter(|(_, subject)| !matches!(subject, Subject::Source(..)));
        let points = |time| characters().flat_map(|&(_, subject)| self.points(subject, time)).collect();
        let mut camera_path = CameraPath::new(shot, self.preview.forward, duration, points);
        for &(_, source) in subjects.iter().filter(|(_, subject)| matches!(subject, Subject::Source(..))) {
            camera_path.include(source.magnification(), |time| self.points(source, time));
        }
        camera_path
    }

    /// The camera at a time, for a panel of this size whose top `headroom` pixels are left to labels.
    ///
    /// A close-up follows the result, or the first agent of a crowd.
    pub fn camera(&self, framed: &FramedClip, time: f32, size: [usize; 2], headroom: usize) -> Camera {
        match &framed.framing {
            Framing::Whole(path) => path.at(time, size, headroom),
            Framing::Close(close_up) => {
                let (_, result) = framed.subjects[framed.subjects.len() - 1];
                close_up.at(&self.worlds(result, time)[0], size)
            }
        }
    }

    /// The result of any clip, with a camera that frames it and its source at one time only.
    pub fn frame_moment<'b>(&self, clip: &'b PreviewClip, shot: &Shot, time: f32) -> FramedClip<'b> {
        let result = Subject::Character(Some(&clip.animation));
        let duration = 1.0 / clip.rate;
        let mut camera_path = CameraPath::new(shot, self.preview.forward, duration, |_| self.points(result, time));
        if let Some(source) = clip.source.as_ref().map(|source| Subject::Source(source, clip.rate)) {
            camera_path.include(source.magnification(), |_| self.points(source, time));
        }
        let subjects = vec![("", result)];
        let belt = clip.belt / self.preview.height;
        FramedClip {
            name: &clip.animation.name,
            duration,
            rate: clip.rate,
            subjects,
            framing: Framing::Whole(camera_path),
            marks: &clip.marks,
            paths: &clip.paths,
            pins: &clip.pins,
            belt,
        }
    }

    pub fn panel(&self, framed: &FramedClip, subject: Subject, time: f32, size: [usize; 2], label: &str) -> Bitmap {
        let label_rows = LABEL_INSET + font::ROWS;
        let dot = (size[1] / (LABELS_HIGH * label_rows)).min(if size[0] < WIDE_PANEL { 1 } else { 2 });
        // Panels side by side share a camera, so all of them leave room if any has a label.
        let headroom = if label.is_empty() && framed.subjects.len() == 1 { 0 } else { label_rows * dot };
        let mut camera = self.camera(framed, time, size, headroom);
        let magnification = subject.magnification();
        camera.target *= magnification;
        let spares = || self.canvases.lock().unwrap_or_else(PoisonError::into_inner);
        let mut canvas = spares().pop().unwrap_or_default();
        let mut shadow = Shadow::new(&camera, size);
        canvas.resize(size);
        let paths = if matches!(subject, Subject::Character(_)) { framed.paths } else { &[] };
        let mut floor = 0f32;
        for ends in paths.iter().flat_map(|path| path.windows(2)) {
            let ends = [ends[0], ends[1]].map(|end| self.unit_from_world.point(end));
            canvas.stick(ends.map(|end| camera.project(end)), (PATH_RADIUS * camera.zoom).max(0.5), PATH);
            floor = floor.min(ends[0].y.min(ends[1].y));
        }
        for pin in framed.pins.iter().filter(|_| matches!(subject, Subject::Character(_))) {
            let frame = ((time - pin.start) * framed.rate).round();
            let index = (frame as usize).min(pin.places.len() - 1);
            // A pin is often inside a hand, so it is drawn in front of the body.
            let place = camera.project(self.unit_from_world.point(pin.places[index]) + camera.axes.row(2).transpose());
            canvas.stick([place; 2], JOINT_RADIUS * camera.zoom, PIN[usize::from(frame != index as f32)]);
        }
        let (sticks, color, marks) = match subject {
            Subject::Source(source, rate) => {
                let points = self.source_points(source, time * rate);
                (
                    source.sticks.iter().map(|ends| ends.map(|end| points[end] * magnification)).collect(),
                    SOURCE,
                    &[][..],
                )
            }
            Subject::Character(_) | Subject::Crowd(_) => {
                let worlds = self.worlds(subject, time);
                let meshes = self.preview.model.meshes.iter().zip(&self.preview.appearance.looks).zip(&self.tints);
                for (world, ((mesh, look), tints)) in worlds.iter().flat_map(|world| repeat(world).zip(meshes.clone()))
                {
                    let corner = |(index, (place, normal)): (usize, (Vec3, Vec3))| {
                        let light = light(camera.axes * normal);
                        let color = tints[index] * quad([light, light, light, 1.0]);
                        // Only a motion with contacts is known to belong on this floor.
                        let clearance = if framed.marks.is_empty() { 1.0 } else { place.y - floor + SINKING };
                        let uv = look.uvs.get(index).map_or(Vec2::zeros(), |&uv| uv.into());
                        (Corner { place: camera.project(place), color, uv, clearance }, shadow.cast(place))
                    };
                    let (corners, cast): (Vec<_>, Vec<_>) = skinned(mesh, look, world).enumerate().map(corner).unzip();
                    let texture = look.image.and_then(|image| self.textures[image].as_ref());
                    let place = |index: u32| corners[index as usize].place.xy();
                    let faces_viewer =
                        |&&[a, b, c]: &&[u32; 3]| (place(b) - place(a)).perp(&(place(c) - place(a))) < 0.0;
                    // The near side goes first, so that the far side is hidden before it is shaded.
                    let (near, far): (Vec<&[u32; 3]>, Vec<_>) = mesh.triangles.iter().partition(faces_viewer);
                    for triangle in near.into_iter().chain(far) {
                        let [a, b, c] = [triangle[0] as usize, triangle[1] as usize, triangle[2] as usize];
                        canvas.triangle([&corners[a], &corners[b], &corners[c]], texture, look.alpha_cutoff);
                        shadow.triangle([cast[a], cast[b], cast[c]]);
                    }
                }
                (
                    worlds
                        .iter()
                        .flat_map(|world| self.bare_bones(world))
                        .chain(self.fences(subject))
                        .collect::<Vec<_>>(),
                    BONE,
                    framed.marks,
                )
            }
        };
        for [from, to] in sticks {
            let slimness = ((to - from).norm() * STOUTEST / STICK_RADIUS).min(1.0);
            let ends = [from, to].map(|end| camera.project(end));
            canvas.stick(ends, STICK_RADIUS * slimness * camera.zoom, color);
            canvas.stick([ends[1]; 2], JOINT_RADIUS * slimness * camera.zoom, color);
            shadow.stick([from, to], STICK_RADIUS);
        }
        let travel = framed.belt * time * magnification;
        let mut panel = canvas.over(ground::draw(&camera, size, travel, &self.prints(marks, time, travel), shadow));
        spares().push(canvas);
        if matches!(framed.framing, Framing::Close(_)) && headroom > 0 {
            // The body fills the panel, so the label needs a strip of its own.
            panel.paste(&Bitmap::blank(size[0], headroom + dot), 0, 0);
        }
        font::write(&mut panel, label, [LABEL_INSET * dot; 2], dot);
        panel
    }

    /// Each node in the picture's units.
    pub fn pose(&self, animation: Option<&Animation>, time: f32) -> Vec<Affine> {
        let model = self.preview.model;
        let world = animation.map_or_else(|| model.rest_world(), |animation| model.play(animation, time));
        world.into_iter().map(|node| self.unit_from_world * node).collect()
    }

    /// The nodes of each character of a subject, in the picture's units.
    fn worlds(&self, subject: Subject, time: f32) -> Vec<Vec<Affine>> {
        let placed = |agent: &Agent| {
            let place = self.unit_from_world * agent.place.into();
            let world = self.preview.model.play(&agent.animation, time);
            world.into_iter().map(|node| place * node).collect()
        };
        match subject {
            Subject::Character(animation) => vec![self.pose(animation, time)],
            Subject::Crowd(clip) => clip.agents.iter().map(placed).collect(),
            Subject::Source(..) => Vec::new(),
        }
    }

    fn fences(&self, subject: Subject) -> Vec<[Vec3; 2]> {
        let Subject::Crowd(clip) = subject else { return Vec::new() };
        clip.fences.iter().map(|ends| ends.map(|end| self.unit_from_world.point(end))).collect()
    }

    fn points(&self, subject: Subject, time: f32) -> Vec<Vec3> {
        match subject {
            Subject::Character(animation) => {
                bodily_points(self.preview.model, &self.pose(animation, time), FRAMED_POINTS)
            }
            Subject::Crowd(_) => {
                let upright = |world: &Vec<Affine>| {
                    [0.0, 1.0].map(|height| horizontal(world[self.preview.focus].translation) + UP * height)
                };
                self.worlds(subject, time)
                    .iter()
                    .flat_map(upright)
                    .chain(self.fences(subject).into_iter().flatten())
                    .collect()
            }
            Subject::Source(source, rate) => self.source_points(source, time * rate),
        }
    }

    fn source_points(&self, source: &Source, frame: f32) -> Vec<Vec3> {
        let [from, to] = [0, 1].map(|next| &source.frames[(frame as usize + next).min(source.frames.len() - 1)]);
        from.iter().zip(to).map(|(from, to)| self.unit_from_world.point(from.lerp(to, frame.fract()))).collect()
    }

    /// The bones of a character that has no mesh to show instead. A root that stays behind is not joined to the hips.
    fn bare_bones(&self, world: &[Affine]) -> Vec<[Vec3; 2]> {
        let skeleton = &self.preview.model.skeleton;
        let focus = self.preview.focus;
        if !self.preview.model.meshes.is_empty() {
            return Vec::new();
        }
        let above: Vec<usize> = skeleton.lineage(focus).filter(|&joint| joint != focus).collect();
        let stick = |bone: usize| {
            let parent = skeleton.parents()[bone].filter(|parent| !above.contains(parent))?;
            Some([parent, bone].map(|joint| world[joint].translation))
        };
        bones(self.preview.model).filter_map(stick).collect()
    }

    fn prints(&self, marks: &[Mark], time: f32, travel: Vec3) -> Vec<Footprint> {
        let print = |mark: &Mark| Footprint {
            place: self.unit_from_world.point(mark.place) + travel,
            half_length: mark.half_length / self.preview.height,
            half_width: mark.half_width / self.preview.height,
            is_down: time <= mark.end,
            stuck: mark.stuck,
        };
        marks.iter().filter(|mark| (mark.start..mark.end + PRINT_LIFE).contains(&time)).map(print).collect()
    }
}

/// What is shown of a clip side by side, each with its label, and the result last.
fn subjects(clip: Option<&PreviewClip>, with_source: bool, compare: bool) -> Vec<(&'static str, Subject<'_>)> {
    let Some(clip) = clip else { return vec![("", Subject::Character(None))] };
    let source = clip.source.as_ref().filter(|_| with_source);
    let plain = clip.plain.as_ref().filter(|_| compare);
    let result = if clip.agents.is_empty() { Subject::Character(Some(&clip.animation)) } else { Subject::Crowd(clip) };
    let subjects = [
        source.map(|source| ("source", Subject::Source(source, clip.rate))),
        plain.map(|plain| ("plain transfer", Subject::Character(Some(plain)))),
        Some((if plain.is_some() { "solved" } else { "" }, result)),
    ];
    subjects.into_iter().flatten().collect()
}

fn tint(look: &Look, vertex: usize) -> Quad {
    let painted = Vector4::from(look.colors.get(vertex).copied().unwrap_or([1.0; 4]));
    let linear = Vector4::from(look.base_color).component_mul(&painted);
    quad(linear.xyz().map(|channel| channel.max(0.0).powf(GAMMA.recip())).push(linear.w).into())
}

/// The place and the normal of each vertex.
fn skinned(mesh: &Mesh, look: &Look, world: &[Affine]) -> impl Iterator<Item = (Vec3, Vec3)> + use<> {
    let mut places = vec![[0.0; 3]; mesh.positions.len()];
    let mut normals = vec![[0.0; 3]; look.normals.len()];
    skin::deform((mesh, &look.normals), world, SkinMethod::Linear, 0, (&mut places, &mut normals));
    places.into_iter().zip(normals).map(|(place, normal)| (place.into(), normal.into()))
}
