//! Handing over the link at which a user chooses a password.

use leptos::prelude::*;
use millrace_protocol::Invitation;

use crate::kit::*;

pub fn invitation_dialog(Invitation { user, link, expires_at }: Invitation, on_close: Callback<()>) -> AnyView {
    let description = format!("Send it to {}. It works once, until {}.", user.email, format::date_time(expires_at));
    view! {
        <Dialog title=format!("A link for {}", user.name) description on_close>
            <CopyBlock label="Link" text=link />
            <Banner tone=Tone::Warning><p>"Copy it now: it is not shown again. Whoever opens it can sign in."</p></Banner>
            <DialogDone on_close />
        </Dialog>
    }
    .into_any()
}
