//! The stages that call and serve HTTP and TCP.

mod client;
mod listen;
mod message;
mod server;
mod tcp;
mod template;

use millrace_stage::Entry;

const LIBRARY: &str = "http";

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![
        Entry::of::<client::HttpOrigin>(),
        Entry::of::<server::HttpServer>(),
        Entry::of::<server::RestService>(),
        Entry::of::<tcp::TcpServer>(),
        Entry::of::<client::HttpProcessor>(),
        Entry::of::<server::HttpRouter>().self_contained(),
        Entry::of::<client::HttpDestination>(),
        Entry::of::<server::SendResponse>(),
    ]
}
