//! Connections: listing, editing and trying them, and choosing one.

mod browser;
mod list;
mod matching;
mod page;
mod uses;

use leptos::prelude::*;
pub use list::ConnectionsPage;
pub use matching::match_form;
use millrace_protocol::{Connection, Role, Subject};
pub use page::ConnectionPage;

use crate::api::{self, Live, Remote};
use crate::people::Me;

const CONNECTIONS: &str = "/connections";
/// In an address, in place of an id.
const NEW: &str = "new";

fn connection_path(id: &str) -> String {
    format!("{CONNECTIONS}/{id}")
}

/// Those of a type that the user may use, kept current.
pub fn use_connections(connection_type: String) -> Remote<Vec<Connection>> {
    let (live, me) = (Live::expect(), Me::expect());
    Remote::new(move || {
        live.track(Subject::Connection);
        let page = me.has(Role::ConnectionUser).then(|| api::connections::of_type(&connection_type));
        async move { Ok(if let Some(page) = page { page.await?.items } else { Vec::new() }) }
    })
}

fn new_link() -> AnyView {
    view! { <a class="btn primary" href=connection_path(NEW) data-needs="connection_editor">"New connection"</a> }
        .into_any()
}
