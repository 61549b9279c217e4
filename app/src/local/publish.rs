//! Publishing local pipelines to the hub.

use futures_util::{FutureExt, TryFutureExt};
use leptos::prelude::*;
use millrace_protocol::{Named, Publish};

use super::as_hub_user;
use crate::api;
use crate::kit::TextField;
use crate::page::BulkDialog;

/// `on_done` takes the ids of those that were published.
pub fn publish_dialog(items: Vec<Named>, on_done: Callback<Vec<String>>, on_close: Callback<()>) -> AnyView {
    let message = RwSignal::new(String::new());
    let request = Callback::new(move |id: String| {
        api::pipelines::publish(&id, &Publish { message: message.get(), ..Publish::default() })
            .map_ok(|_| None)
            .boxed_local()
    });
    let hint = if items.len() > 1 {
        "Say what changed. They all get this message."
    } else {
        "Say what changed in this version."
    };
    as_hub_user(on_close, move || {
        view! {
            <BulkDialog title="Publish Pipeline".to_owned() items=items.clone() action="Publish Pipeline" done="Published" request on_done on_close>
                <TextField label="Commit message" value=message required=true hint />
            </BulkDialog>
        }
        .into_any()
    })
}
