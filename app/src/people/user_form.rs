//! Inviting and editing a user.

use futures_util::{FutureExt, TryFutureExt};
use leptos::prelude::*;
use millrace_protocol::{Invitation, Member, NewMember};

use super::picker::{chosen_parties, ids};
use super::roles::role_choices;
use crate::api::{self, Submission};
use crate::kit::*;

/// `on_done` gets the invitation of a new user.
pub fn user_dialog(edited: Option<Member>, on_done: Callback<Option<Invitation>>, on_close: Callback<()>) -> AnyView {
    let (title, action) = if edited.is_some() { ("Edit user", "Save") } else { ("Invite a user", "Invite") };
    let id = edited.as_ref().map(|user| user.id.clone());
    let (name, email, roles, groups) =
        edited.map(|Member { name, email, roles, groups, .. }| (name, email, roles, groups)).unwrap_or_default();
    let [name, email] = [name, email].map(RwSignal::new);
    let (roles, groups, submission) = (RwSignal::new(roles), RwSignal::new(groups), Submission::default());
    let submit = move || {
        let new = NewMember { name: name.get(), email: email.get(), roles: roles.get(), groups: ids(groups) };
        let request = match &id {
            Some(id) => api::people::edit_user(id, &new).map_ok(|_| None).boxed_local(),
            None => api::people::invite(&new).map_ok(Some).boxed_local(),
        };
        submission.run(request, move |invitation| on_done.run(invitation));
    };
    view! {
        <Dialog title wide=true on_close on_submit=submit>
            <div class="field-columns">
                <TextField label="Name" value=name required=true error=submission.field_error("name") />
                <TextField label="Email" value=email kind="email" required=true error=submission.field_error("email") />
            </div>
            {role_choices(roles)}
            {chosen_parties("Groups", true, groups)}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>{action}</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}
