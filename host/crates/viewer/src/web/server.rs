//! An HTTP server that accepts only same-origin requests, on loopback or under a secret path. Callers supply the
//! routes.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use subtle::ConstantTimeEq;

use crate::error::{Result, ViewerError};
use crate::pages::{Pages, get_page};

/// The largest valid body, a case with full-precision heights, has about 4 KB.
const MAX_BODY_BYTES: usize = 64 << 10;

/// The number of requests that are handled concurrently. Others wait, so that requests cannot starve a run of CPU time.
const MAX_HANDLER_THREADS: usize = 4;

const RESPONSE_HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// A bound TCP listener, which [`Server::serve`] starts serving.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    /// The first segment of every path, if the server is shared with other machines.
    secret: Option<String>,
}

impl Server {
    /// Binds `port`, or any free port. With a `shared_ip` it listens there, under a secret path, and otherwise on
    /// loopback.
    pub fn bind(shared_ip: Option<IpAddr>, port: Option<u16>) -> Result<Self> {
        if shared_ip.is_some_and(|address| address.is_unspecified()) {
            return Err(ViewerError::UnspecifiedAddress);
        }
        let address = SocketAddr::new(shared_ip.unwrap_or(Ipv4Addr::LOCALHOST.into()), port.unwrap_or(0));
        let result = TcpListener::bind(address).and_then(|listener| {
            let mut secret = [0; 16];
            getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
            listener.set_nonblocking(true)?;
            Ok(Self {
                address: listener.local_addr()?,
                listener,
                secret: shared_ip.map(|_| format!("{:032x}", u128::from_le_bytes(secret))),
            })
        });
        result.map_err(|source| ViewerError::Bind { address, source })
    }

    /// The base URL, including any secret.
    pub fn url(&self) -> String {
        format!("http://{}/{}", self.address, self.secret.as_ref().map_or_default(|secret| format!("{secret}/")))
    }

    /// Serves `routes` and the embedded scripts and styles until the process exits.
    pub fn serve(self, mut routes: Router) -> Result<()> {
        for name in Pages::iter().filter(|name| !name.ends_with(".html")) {
            let content_type =
                if name.ends_with(".css") { "text/css; charset=utf-8" } else { "text/javascript; charset=utf-8" };
            routes = routes.route(
                &format!("/{name}"),
                get(([(CONTENT_TYPE, content_type)], axum::body::Bytes::from(get_page(&name)))),
            );
        }
        if let Some(secret) = &self.secret {
            routes = Router::new().nest(&format!("/{secret}/"), routes);
        }
        let routes = routes
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(middleware::from_fn_with_state(self.secret, check_request));
        let serve = || -> io::Result<()> {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            runtime.enable_all().max_blocking_threads(MAX_HANDLER_THREADS).thread_stack_size(8 << 20).build()?.block_on(
                async {
                    // Nagle's algorithm would add 40 ms of latency to each click.
                    let listener = tokio::net::TcpListener::from_std(self.listener)?
                        .tap_io(|stream| drop(stream.set_nodelay(true)));
                    axum::serve(listener, routes).await
                },
            )
        };
        Ok(serve()?)
    }
}

/// Returns the error response if the request must be rejected. The `Host` check prevents DNS rebinding, and the
/// `Origin` check prevents cross-site requests. Any port is accepted, because a tunnel may change it. A shared server
/// accepts any `Host`, because no other site knows its `secret`.
fn find_rejection(headers: &HeaderMap, path: &str, secret: Option<&str>) -> Option<(StatusCode, &'static str)> {
    let get_header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = get_header(HOST).unwrap_or_default();
    let is_loopback = |name: Authority| {
        ["127.0.0.1", "localhost", "[::1]"].iter().any(|allowed| name.host().eq_ignore_ascii_case(allowed))
    };
    let has_secret =
        |secret: &str| bool::from(path.split('/').nth(1).unwrap_or_default().as_bytes().ct_eq(secret.as_bytes()));
    if secret.is_some_and(|secret| !has_secret(secret)) {
        Some((StatusCode::FORBIDDEN, "this page needs the whole link, with its secret"))
    } else if secret.is_none() && (host.contains('@') || !host.parse().is_ok_and(is_loopback)) {
        Some((StatusCode::FORBIDDEN, "this server answers only to 127.0.0.1 and localhost"))
    } else if get_header(ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        Some((StatusCode::FORBIDDEN, "this server answers only its own pages"))
    } else if get_header(CONTENT_LENGTH)
        .is_some_and(|length| !length.parse().is_ok_and(|length: usize| length <= MAX_BODY_BYTES))
    {
        Some((StatusCode::PAYLOAD_TOO_LARGE, "expected a request of at most 64 KB"))
    } else {
        None
    }
}

async fn check_request(State(secret): State<Option<String>>, request: Request, next: Next) -> Response {
    let mut response = match find_rejection(request.headers(), request.uri().path(), secret.as_deref()) {
        Some(rejection) => rejection.into_response(),
        None => next.run(request).await,
    };
    response
        .headers_mut()
        .extend(RESPONSE_HEADERS.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))));
    response
}

/// Runs `handler` on the blocking thread pool. An error becomes a 400 or 500 response with its message as the body.
pub(super) async fn respond_blocking<T: IntoResponse>(
    handler: impl FnOnce() -> Result<T> + Send + 'static,
) -> Response {
    let respond = || match handler() {
        Ok(response) => response.into_response(),
        Err(error) if error.is_invalid_input() => (StatusCode::BAD_REQUEST, error.to_string()).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    };
    tokio::task::spawn_blocking(respond).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
