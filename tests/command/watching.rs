//! `retarget preview --watch` or `retarget live`, seen as a browser sees it.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// An answer that takes longer will never come.
const PATIENCE: Duration = Duration::from_secs(120);

/// The process ends when this is dropped.
pub struct Watching {
    pub process: Child,
    /// What it has printed up to its page's address, and the rest.
    pub printed: String,
    pub output: BufReader<ChildStdout>,
    /// As `127.0.0.1:PORT`.
    pub address: String,
}

pub struct Events(Lines<BufReader<TcpStream>>);

impl Watching {
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let mut printed = String::new();
        while !printed.contains("http://") {
            assert!(output.read_line(&mut printed).unwrap() > 0, "no address is in {printed:?}");
        }
        Self { process, address: printed.split('/').nth(2).unwrap().to_owned(), printed, output }
    }

    fn send(&self, target: &str, host: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(format!("GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n").as_bytes()).unwrap();
        stream
    }

    /// The whole response, with its status and headers.
    pub fn get(&self, target: &str, host: &str) -> String {
        let mut response = String::new();
        self.send(target, host).read_to_string(&mut response).unwrap();
        response
    }

    pub fn events(&self) -> Events {
        Events(BufReader::new(self.send("/events", &self.address)).lines())
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Events {
    /// The data of the next event that has this name and passes a test.
    pub fn until(&mut self, name: &str, test: impl Fn(&Value) -> bool) -> Value {
        let start = Instant::now();
        let mut line = || self.0.next().unwrap().unwrap();
        while start.elapsed() < PATIENCE {
            if line().strip_prefix("event: ") == Some(name) {
                let data = serde_json::from_str(line().strip_prefix("data: ").unwrap()).unwrap();
                if test(&data) {
                    return data;
                }
            }
        }
        panic!("the awaited {name} event did not come");
    }
}
