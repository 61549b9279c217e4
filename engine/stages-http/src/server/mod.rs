//! The stages that take HTTP requests and answer them.

mod endpoint;
mod gate;
mod http_server;
mod replies;
mod rest_service;
mod router;
mod send_response;

pub use http_server::HttpServer;
pub use replies::Replies;
pub use rest_service::RestService;
pub use router::HttpRouter;
pub use send_response::SendResponse;

/// The attributes that a request's records have beside its headers.
const PATH: &str = "path";
const METHOD: &str = "method";
