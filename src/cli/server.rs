//! A web server for this machine alone: one page from memory, and a stream of events that keeps it up to date.
//!
//! Only the latest event of each name is kept. So a page that opens late gets the present state, and one that is slow
//! skips what it has missed and holds up nobody.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// The most bytes of a request that are read. Other servers on this machine can leave large cookies.
const LONGEST_REQUEST: u64 = 64 * 1024;
/// How long a client may stall, and how often an idle stream is written to, which finds the pages that were closed.
const PATIENCE: Duration = Duration::from_secs(15);
/// The wait after a connection could not be accepted, as when the process is out of files.
const RESPITE: Duration = Duration::from_millis(100);
/// The longest that closing the server waits for a stalled page.
const FAREWELL: Duration = Duration::from_secs(1);
const HEADERS: &str = "Cache-Control: no-store\r\nConnection: close\r\nX-Content-Type-Options: nosniff\r\n\
    X-Frame-Options: DENY\r\nCross-Origin-Resource-Policy: same-origin\r\n";

/// Serves `/` and `/events` until the process ends.
pub struct Server(Arc<Shared>);

struct Shared {
    address: SocketAddr,
    board: Mutex<Board>,
    news: Condvar,
}

#[derive(Default)]
struct Board {
    page: Arc<str>,
    /// The latest event of each name, oldest first.
    events: Vec<Event>,
    /// How many streams are open.
    listeners: usize,
    is_closed: bool,
}

#[derive(Clone)]
struct Event {
    /// The event's sequence number, which counts up from 1.
    number: u64,
    name: &'static str,
    data: Arc<str>,
}

impl Server {
    /// Starts to serve `page` on the loopback address. Port 0 means any free port.
    pub fn start(port: u16, page: String) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let board = Mutex::new(Board { page: page.into(), ..Board::default() });
        let shared = Arc::new(Shared { address: listener.local_addr()?, board, news: Condvar::new() });
        let server = Self(shared.clone());
        thread::Builder::new().spawn(move || {
            for stream in listener.incoming() {
                let shared = shared.clone();
                if stream.and_then(|stream| thread::Builder::new().spawn(move || shared.answer(&stream))).is_err() {
                    thread::sleep(RESPITE);
                }
            }
        })?;
        Ok(server)
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.0.address)
    }

    /// Whether any page listens to the events.
    pub fn is_watched(&self) -> bool {
        self.0.board().listeners > 0
    }

    pub fn set_page(&self, page: String) {
        self.0.board().page = page.into();
    }

    /// Ends the event streams, and waits briefly for the pages to be sent every event.
    pub fn close(self) {
        self.0.board().is_closed = true;
        self.0.news.notify_all();
        drop(self.0.news.wait_timeout_while(self.0.board(), FAREWELL, |board| board.listeners > 0));
    }

    /// Sends one line of data to every page, unless it is what they already have under that name.
    pub fn publish(&self, name: &'static str, data: String) {
        let events = &mut self.0.board().events;
        if !events.iter().any(|event| event.name == name && *event.data == data) {
            let number = events.last().map_or(0, |event| event.number) + 1;
            events.retain(|event| event.name != name);
            events.push(Event { number, name, data: data.into() });
            self.0.news.notify_all();
        }
    }
}

impl Shared {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, stream: &TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        stream.set_nodelay(true)?;
        let lines = BufReader::new(stream.take(LONGEST_REQUEST)).split(b'\n');
        let lines = lines.map(|line| line.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned()));
        let head: Vec<String> =
            lines.take_while(|line| !line.as_ref().is_ok_and(String::is_empty)).collect::<io::Result<_>>()?;
        let Some((request, headers)) = head.split_first() else { return Ok(()) };
        let headers = headers.iter().filter_map(|line| line.split_once(':'));
        let hosts: Vec<&str> =
            headers.filter(|(name, _)| name.eq_ignore_ascii_case("host")).map(|(_, host)| host.trim()).collect();

        // A web site can point its own name at this machine, but cannot make a browser send another.
        if !matches!(hosts[..], [host] if self.is_named(host)) {
            return respond(stream, "403 Forbidden", "text/plain", &format!("Open http://{}/\n", self.address));
        }
        let mut words = request.split(' ');
        match (words.next(), words.next().and_then(|target| target.split('?').next())) {
            (Some("GET"), Some("/")) => {
                let page = self.board().page.clone();
                respond(stream, "200 OK", "text/html", &page)
            }
            (Some("GET"), Some("/events")) => {
                self.board().listeners += 1;
                let streamed = self.stream_events(stream);
                self.board().listeners -= 1;
                self.news.notify_all();
                streamed
            }
            _ => respond(stream, "404 Not Found", "text/plain", "There is only the page, at /\n"),
        }
    }

    fn is_named(&self, host: &str) -> bool {
        let (name, port) = host.rsplit_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port.parse() == Ok(self.address.port())
    }

    fn stream_events(&self, mut stream: &TcpStream) -> io::Result<()> {
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n{HEADERS}\r\n")?;
        let mut sent = 0;
        loop {
            let is_known =
                |board: &mut Board| !board.is_closed && board.events.iter().all(|event| event.number <= sent);
            let waited = self.news.wait_timeout_while(self.board(), PATIENCE, is_known);
            let (board, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let events: Vec<Event> = board.events.iter().filter(|event| event.number > sent).cloned().collect();
            let is_closed = board.is_closed;
            drop(board);
            if events.is_empty() {
                stream.write_all(b":\n\n")?;
            }
            for Event { number, name, data } in events {
                write!(stream, "event: {name}\ndata: {data}\n\n")?;
                sent = number;
            }
            if is_closed {
                return Ok(());
            }
        }
    }
}

fn respond(mut stream: &TcpStream, status: &str, kind: &str, body: &str) -> io::Result<()> {
    let content = format!("Content-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\n", body.len());
    write!(stream, "HTTP/1.1 {status}\r\n{content}{HEADERS}\r\n{body}")
}
