//! `live --replay`: a take in the place of a performer, sent in real time through the network as a suit would.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mocap_retarget::live::Pose;

/// A fixed seed, so that the same packets are dropped in every run.
const SEED: u64 = 1;
/// The pause between repeats of the take. It is long enough for the receiver not to count it as lost packets.
const INTERVAL: Duration = Duration::from_millis(1100);

/// Starts a thread that sends the poses to `address` in real time. `dropped` is the share to leave out, from 0 to 1.
pub fn start(
    poses: impl Iterator<Item = Pose> + Clone + Send + 'static,
    address: SocketAddr,
    dropped: f32,
    repeats: bool,
) -> io::Result<JoinHandle<io::Result<()>>> {
    let own = match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(ip) if ip.is_unspecified() => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    let socket = UdpSocket::bind((own, 0))?;
    let mut dice = fastrand::Rng::with_seed(SEED);
    thread::Builder::new().spawn(move || {
        let first = Instant::now();
        let mut round = Duration::ZERO;
        loop {
            let mut due = round;
            for pose in poses.clone() {
                due = round + Duration::from_secs_f64(pose.time());
                thread::sleep(due.saturating_sub(first.elapsed()));
                if dice.f32() >= dropped {
                    socket.send_to(&pose.at(due.as_secs_f64()).to_vmc(), (own, address.port()))?;
                }
            }
            if !repeats {
                return Ok(());
            }
            round = due + INTERVAL;
        }
    })
}
