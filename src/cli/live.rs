//! `retarget live`: listens to a performer, shows the character in the page, and solves the take at the end.

use std::fs;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use clap::builder::{PathBufValueParser, TypedValueParser};
use mocap_retarget::live::{self, Counts, Monitor, Pose, Puppet, Receiver, Recorder};
use mocap_retarget::{Character, Map, ReadOptions, Result, SaveFormat, Take};
use serde_json::json;

use super::server::Server;
use super::terminal::Terminal;
use super::{browser, keep, replay, summary};

/// The port that VMC senders use by default.
const VMC_PORT: u16 = 39539;
/// A buffer size that holds any UDP packet, in bytes.
const LARGEST_PACKET: usize = 65_536;
/// After this long without a packet, the sender's current frame is taken to be complete.
const QUIET: Duration = Duration::from_millis(50);
/// After this long without a pose, the page says that the performer is silent.
const SILENT: Duration = Duration::from_millis(500);
/// The time between updates of the frame counts on the page.
const STATUS_PERIOD: Duration = Duration::from_millis(250);
/// The longest that a replay waits for a newly started browser to connect.
const BROWSER_START: Duration = Duration::from_secs(15);

static IS_STOPPED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct LiveArgs {
    /// A .gltf, .glb or .vrm humanoid
    pub character: PathBuf,
    /// Where VMC packets arrive: a port on this machine alone, or as 0.0.0.0:39539 [default: 127.0.0.1:39539]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Play this take as the performer, on any free port, and stop at its end
    #[arg(long, value_name = "TAKE")]
    pub replay: Option<PathBuf>,
    /// Play it over and over, and record nothing
    #[arg(long, requires = "replay", conflicts_with = "output")]
    repeat: bool,
    /// Lose this share of its packets, as a bad network does
    #[arg(long, value_name = "PERCENT", value_parser = percent, requires = "replay")]
    drop: Option<f32>,
    /// The solved recording; the performer's own motion goes beside it as BVH [default: out/live.glb, or a free number]
    #[arg(short, long, value_name = "OUT", value_parser = PathBufValueParser::new().try_map(output))]
    output: Option<PathBuf>,
    /// Keep no recording
    #[arg(long, conflicts_with = "output")]
    no_record: bool,
    /// The port that the page is served on [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Do not open the page in a browser
    #[arg(long)]
    no_open: bool,
    /// Corrections to what is recognised in the character and the replayed take; may repeat
    #[arg(long = "map", value_name = "FILE")]
    maps: Vec<PathBuf>,
    /// Let a glTF file use buffers and textures outside its folder
    #[arg(long)]
    allow_outside_files: bool,
}

/// The stages that each live pose goes through, from the receiver to the page and the recording.
struct Session {
    receiver: Receiver,
    puppet: Puppet,
    monitor: Monitor,
    server: Server,
    recorder: Option<Recorder>,
    /// The warnings so far, kept so that each is printed only once.
    warnings: Vec<String>,
}

pub fn run(args: &LiveArgs, terminal: &mut Terminal) -> Result<()> {
    let map = Map::open_all(&args.maps)?;
    let mut reading = ReadOptions::default();
    reading.allow_outside_files = args.allow_outside_files;
    let character = Character::read(&args.character, &map, &reading)?;
    terminal.warn(&args.character, character.warnings());
    let puppet = Puppet::new(&character)?;
    let take = args.replay.as_ref().map(|path| Take::read(path, &map, &reading)).transpose()?;
    args.replay.iter().zip(&take).for_each(|(path, take)| terminal.warn(path, take.warnings()));
    let poses = take.as_ref().map(live::replay).transpose()?;

    let records = !(args.no_record || args.repeat);
    let (socket, address, server) = match open(args, records, Monitor::page(&puppet)?) {
        Ok(opened) => opened,
        Err((message, help)) => {
            terminal.fail(&message, Some(help));
            return Ok(());
        }
    };
    terminal.print([
        summary::row("listening", &format!("{address}  (VMC; Ctrl-C stops)")),
        summary::row("page", &server.url()),
        summary::file(&character.inspection()),
    ]);
    let recorder = records.then(|| Recorder::new(&character));
    let (receiver, monitor, warnings) = Default::default();
    let mut session = Session { receiver, puppet, monitor, server, recorder, warnings };
    session.show();
    if !args.no_open && browser::open_page(Ok(session.server.url().into()), terminal) && poses.is_some() {
        let start = Instant::now();
        while !session.server.is_watched() && start.elapsed() < BROWSER_START && !IS_STOPPED.load(Ordering::Relaxed) {
            thread::sleep(QUIET);
        }
    }

    let replay = poses.map(|poses| replay::start(poses, address, args.drop.unwrap_or(0.0) / 100.0, args.repeat));
    if let Err(error) = replay.transpose().and_then(|replay| session.listen(&socket, replay, terminal)) {
        terminal.fail(&format!("the connection on {address} failed: {error}"), None);
    }
    drop(socket);
    let counts = session.receiver.counts();
    terminal.print([summary::row("received", &describe(counts))]);
    let mut kept = Vec::new();
    if let Some(recorder) = session.recorder.as_ref().filter(|_| counts.frames > 0) {
        session.announce("Solving the recording", false);
        keep::run(&character, recorder, args.output.as_deref(), args.replay.as_deref(), &mut kept, terminal)
            .unwrap_or_else(|error| terminal.error(&error));
    }
    if kept.is_empty() {
        kept.push("Nothing was recorded.".to_owned());
    }
    session.announce("Finished", false);
    session.server.publish("status", json!({"errors": terminal.errors(), "warnings": session.warnings}).to_string());
    session.server.publish("end", json!(kept).to_string());
    session.server.close();
    Ok(())
}

/// Opens the socket and the server, and checks that the recording can be written, so that nothing fails only after the
/// performance. An error is a message and its help.
fn open(
    args: &LiveArgs,
    records: bool,
    page: String,
) -> Result<(UdpSocket, SocketAddr, Server), (String, &'static str)> {
    let usual = SocketAddr::from((Ipv4Addr::LOCALHOST, if args.replay.is_some() { 0 } else { VMC_PORT }));
    let (wanted, port) = (args.listen.unwrap_or(usual), args.port.unwrap_or(0));
    let bound = UdpSocket::bind(wanted).and_then(|socket| {
        socket.set_read_timeout(Some(QUIET))?;
        Ok((socket.local_addr()?, socket))
    });
    let (address, socket) = bound
        .map_err(|error| (format!("cannot listen on {wanted}: {error}"), "choose another address with --listen"))?;
    let server = Server::start(port, page)
        .map_err(|error| (format!("cannot serve on port {port}: {error}"), "choose another with --port"))?;
    if records {
        let folder = keep::folder(args.output.as_deref());
        let tried = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        tried.map_err(|error| {
            (format!("cannot record in {}: {error}", folder.display()), "choose another place with -o")
        })?;
    }
    // The solve that follows takes seconds at most, so a second signal need not cut it short.
    ctrlc::set_handler(|| IS_STOPPED.store(true, Ordering::Relaxed))
        .map_err(|error| (format!("cannot wait for Ctrl-C: {error}"), "run it from a terminal"))?;
    Ok((socket, address, server))
}

impl Session {
    /// Receives and follows poses until Ctrl-C, or until a replay ends.
    fn listen(
        &mut self,
        socket: &UdpSocket,
        replay: Option<JoinHandle<io::Result<()>>>,
        terminal: &Terminal,
    ) -> io::Result<()> {
        let start = Instant::now();
        let mut packet = vec![0; LARGEST_PACKET];
        let mut heard = None;
        let mut told = None;
        loop {
            let is_stopped = IS_STOPPED.load(Ordering::Relaxed);
            let is_over = replay.as_ref().is_some_and(JoinHandle::is_finished);
            let (mut poses, is_quiet) = match socket.recv(&mut packet) {
                Ok(length) => (self.receiver.receive(&packet[..length], start.elapsed()), false),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                    (Vec::new(), true)
                }
                Err(error) => return Err(error),
            };
            poses.extend((is_quiet || is_stopped).then(|| self.receiver.flush()).flatten());
            if !poses.is_empty() {
                poses.iter().for_each(|pose| self.follow(pose, terminal));
                self.show();
                heard = Some(Instant::now());
            }
            if told.is_none_or(|told: Instant| told.elapsed() > STATUS_PERIOD) {
                self.tell(heard, socket.local_addr()?);
                told = Some(Instant::now());
            }
            if is_stopped || is_quiet && is_over {
                return replay.filter(|_| is_over).and_then(|replay| replay.join().ok()).unwrap_or(Ok(()));
            }
        }
    }

    fn follow(&mut self, pose: &Pose, terminal: &Terminal) {
        let followed = self.puppet.follow(pose);
        let recorded =
            followed.and_then(|()| self.recorder.as_mut().map_or(Ok(()), |recorder| recorder.push(pose, &self.puppet)));
        if let Some(cause) =
            recorded.err().map(|error| error.cause().to_owned()).filter(|cause| !self.warnings.contains(cause))
        {
            terminal.caution(&cause);
            self.warnings.push(cause);
        }
    }

    fn show(&mut self) {
        self.server.publish("pose", self.monitor.event(&self.puppet));
    }

    /// Publishes the performer's state and the warnings to the page. `heard` is when the latest pose came.
    fn tell(&self, heard: Option<Instant>, address: SocketAddr) {
        let is_moving = heard.is_some_and(|heard| heard.elapsed() < SILENT);
        let state = match (heard, &self.recorder) {
            (None, _) => format!("Waiting for a performer on {address}"),
            _ if !is_moving => "The performer is silent".to_owned(),
            (_, Some(recorder)) => format!("Recording, {:.0} s", recorder.duration()),
            (_, None) => "Live".to_owned(),
        };
        self.announce(&state, is_moving);
        self.server.publish("status", json!({"errors": [], "warnings": self.warnings}).to_string());
    }

    fn announce(&self, state: &str, is_moving: bool) {
        let text = format!("{state} · {}", describe(self.receiver.counts()));
        self.server.publish("performer", json!({"isMoving": is_moving, "text": text}).to_string());
    }
}

fn describe(Counts { frames, lost, incomplete, late, malformed, .. }: Counts) -> String {
    format!("{frames} frames; {lost} lost, {incomplete} incomplete; {late} late and {malformed} malformed packets")
}

/// Parses a port, or an IP address and a port. Host names are never looked up, so only an explicit address reaches
/// beyond this machine.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.map_err(|_| "give a port, or an address and a port as in 127.0.0.1:39539")
}

fn percent(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|percent| (0.0..100.0).contains(percent)).ok_or("give a number from 0 to under 100")
}

fn output(path: PathBuf) -> Result<PathBuf, &'static str> {
    SaveFormat::of(&path).map(|_| path).map_err(|_| "name a .glb, .gltf, .fbx, .vrm, .vrma or .bvh file")
}
