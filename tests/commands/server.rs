//! The HTTP server of `ambler view`.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpStream;

use super::*;

/// An `ambler view` process that serves the directory `run`.
struct Viewer {
    address: String,
    _process: ChildGuard,
}

impl Viewer {
    fn start(env: &TestEnvironment) -> Self {
        let mut child = env.build_command("view run").spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self {
            address: url.trim_start_matches("http://").trim_end_matches('/').to_owned(),
            _process: ChildGuard(Some(child)),
        }
    }

    /// Returns the status code and the raw response.
    fn send(&self, method_and_path: &str, headers: &str, body: &str) -> (u16, String) {
        let (mut stream, mut response) = (TcpStream::connect(&self.address).unwrap(), Vec::new());
        let request = format!("{method_and_path} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n\r\n{body}");
        // The server may close the connection early when it rejects a request.
        stream.write_all(request.as_bytes()).ok();
        stream.read_to_end(&mut response).ok();
        let response = String::from_utf8(response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    fn get(&self, path: &str) -> (u16, String) {
        self.send(&format!("GET {path}"), &format!("Host: {}", self.address), "")
    }
}

#[test]
fn only_loopback_hosts_and_same_origin_are_allowed() {
    let env = TestEnvironment::with_run(1);
    let (viewer, second) = (Viewer::start(&env), Viewer::start(&env));
    let address = &viewer.address;
    assert!(address.starts_with("127.0.0.1:") && *address != second.address);
    for (headers, status) in [
        (format!("Host: {address}\r\nOrigin: http://{address}"), 200),
        ("Host: LOCALHOST:8080".into(), 200),
        ("Host: elsewhere.example".into(), 403),
        ("Host: 127.0.0.1.elsewhere.example".into(), 403),
        ("Host: elsewhere.example@localhost".into(), 403),
        ("Accept: */*".into(), 403),
        (format!("Host: {address}\r\nOrigin: http://elsewhere.example"), 403),
        (format!("Host: {address}\r\nOrigin: http://{}", second.address), 403),
        (format!("Host: {address}\r\nOrigin: null"), 403),
    ] {
        for path in ["/", "/run.js", "/api/run"] {
            assert_eq!(viewer.send(&format!("GET {path}"), &headers, "").0, status, "{headers} for {path}");
        }
    }
    assert!(viewer.get("/").1.contains("content-security-policy: default-src 'self'"));
    env.run(&format!("view run --port {}", address.rsplit(':').next().unwrap())).assert_error(2, "leave out --port");
}

#[test]
fn oversized_and_malformed_requests_are_rejected_without_stopping_server() {
    let env = TestEnvironment::with_run(1);
    let viewer = Viewer::start(&env);
    let post = |length_header: &str, body: &str| {
        viewer.send("POST /api/episode", &format!("Host: localhost\r\n{length_header}"), body)
    };
    assert_eq!(post("Content-Length: 1000000000", "").0, 413);
    assert_eq!(post("Transfer-Encoding: chunked", &format!("10001\r\n{}\r\n0\r\n\r\n", " ".repeat(0x10001))).0, 413);
    let (status, response) = post("Content-Length: 2", "{}");
    assert!(status == 400 && response.contains("missing field `genome`"), "{response}");
    assert_eq!(
        ["/run.sqlite", "/../run/run.sqlite", "/api/map?number=x"].map(|path| viewer.get(path).0),
        [404, 404, 400]
    );
    assert!(viewer.get("/api/pair?number=99999").1.ends_with("null"));
}

#[test]
fn study_serves_only_its_own_runs() {
    let env = TestEnvironment::new();
    env.run(&format!("study --out run --runs 1 --iterations 1 {SMALL} {QUICK_TRAINING}")).assert_ok();
    env.run(&format!("run --out private --iterations 1 {SMALL}")).assert_ok();
    let viewer = Viewer::start(&env);
    assert_eq!(
        ["static-seed-1", "../private", ""].map(|run| viewer.get(&format!("/api/run?run={run}")).0),
        [200, 400, 400]
    );
}
