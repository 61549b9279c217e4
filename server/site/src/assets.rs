//! The files that the build script embeds, compressed.

use std::io::Read;

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use flate2::read::GzDecoder;

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub struct Asset {
    path: &'static str,
    gzipped: &'static [u8],
    /// A good quarter smaller, but browsers ask for it only over HTTPS and on loopback.
    brotli: &'static [u8],
}

pub fn find(path: &str) -> Option<&'static Asset> {
    ASSETS.iter().find(|asset| asset.path == path)
}

impl Asset {
    pub fn respond(&self, request: &HeaderMap) -> Response {
        let headers = [
            (header::CONTENT_TYPE, self.content_type()),
            (header::CACHE_CONTROL, self.cache_control()),
            (header::VARY, "accept-encoding"),
        ];
        let codings = [("br", self.brotli), ("gzip", self.gzipped)];
        if let Some((coding, body)) = codings.into_iter().find(|(coding, _)| accepts(request, coding)) {
            return (headers, [(header::CONTENT_ENCODING, coding)], body).into_response();
        }
        let mut content = Vec::new();
        match GzDecoder::new(self.gzipped).read_to_end(&mut content) {
            Ok(_) => (headers, content).into_response(),
            Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    }

    fn content_type(&self) -> &'static str {
        match self.path.rsplit('.').next() {
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("txt") => "text/plain; charset=utf-8",
            Some("wasm") => "application/wasm",
            _ => "application/octet-stream",
        }
    }

    /// A path under `/assets` holds a hash of the content, so what it names never changes.
    fn cache_control(&self) -> &'static str {
        if self.path.starts_with("/assets/") { "public, max-age=31536000, immutable" } else { "public, max-age=3600" }
    }
}

fn accepts(request: &HeaderMap, wanted: &str) -> bool {
    let accepted = request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    accepted.split(',').any(|coding| {
        let (name, weight) = coding.split_once(";").unwrap_or((coding, "q=1"));
        name.trim() == wanted && weight.trim().trim_start_matches("q=").parse::<f32>().is_ok_and(|weight| weight > 0.0)
    })
}
