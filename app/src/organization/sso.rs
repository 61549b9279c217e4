//! The organization's identity provider.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuPlus, LuX};
use leptos::prelude::*;
use millrace_protocol::{GroupMapping, NewSso, Sso, SsoSettings};

use super::settings::switch;
use crate::api::{self, Remote, Submission};
use crate::engines::parse_labels;
use crate::kit::*;
use crate::page::{ConfirmDialog, loaded};

/// What the provider calls a group, and the id of ours.
type Mapping = [RwSignal<String>; 2];

pub fn sso_card() -> AnyView {
    let (stored, editing, ending) = (Remote::new(api::organization::sso), RwSignal::new(false), RwSignal::new(false));
    let content = loaded(stored, move |sso| {
        let summary = move || match sso.get().settings {
            Some(settings) => format!("Users at {} sign in with {}.", settings.domains.join(", "), settings.issuer),
            None => "It is off. Any provider of OpenID Connect will do.".to_owned(),
        };
        let is_on = move || sso.read().settings.is_some();
        let (on_done, on_close) =
            (Callback::new(move |()| stored.reload()), Callback::new(move |()| editing.set(false)));
        let confirm = move || {
            view! {
                <ConfirmDialog
                    title="Turn single sign-on off?".to_owned()
                    consequence="Users who have no password then need a reset link."
                    action="Turn off"
                    request=|| api::organization::set_sso(None).map_ok(drop).boxed_local()
                    on_done
                    on_close=move || ending.set(false)
                />
            }
        };
        view! {
            <p class="muted">{summary}</p>
            <div class="row">
                <button type="button" class="btn" on:click=move |_| editing.set(true)>{move || if is_on() { "Edit" } else { "Set up" }}</button>
                <Show when=is_on><button type="button" class="btn" on:click=move |_| ending.set(true)>"Turn off"</button></Show>
            </div>
            {move || editing.get().then(|| untrack(|| dialog(sso.get(), on_done, on_close)))}
            {move || ending.get().then(|| untrack(confirm))}
        }
        .into_any()
    });
    view! { <section class="card settings" aria-label="Single sign-on"><h2>"Single sign-on"</h2>{content}</section> }
        .into_any()
}

fn dialog(
    Sso { settings, has_client_secret, redirect_uri }: Sso,
    on_done: Callback<()>,
    on_close: Callback<()>,
) -> AnyView {
    let (first, submission) = (settings.unwrap_or_default(), Submission::default());
    let [issuer, client_id, secret, domains, scopes, claim] = [
        first.issuer,
        first.client_id,
        String::new(),
        first.domains.join(", "),
        first.scopes.join(" "),
        first.groups_claim,
    ]
    .map(RwSignal::new);
    let [creates_users, is_required] = [first.creates_users, first.is_required].map(RwSignal::new);
    let mappings = first.groups.into_iter().map(|GroupMapping { claimed, group }| [claimed, group].map(RwSignal::new));
    let mappings = RwSignal::new(mappings.collect::<Vec<Mapping>>());
    let submit = move || {
        let groups = mappings
            .get()
            .into_iter()
            .map(|[claimed, group]| GroupMapping { claimed: claimed.get(), group: group.get() });
        let settings = SsoSettings {
            issuer: issuer.get(),
            client_id: client_id.get(),
            domains: parse_labels(&domains.read()),
            scopes: parse_labels(&scopes.read().replace(' ', ",")),
            groups_claim: claim.get(),
            groups: groups.collect(),
            creates_users: creates_users.get(),
            is_required: is_required.get(),
        };
        let new = NewSso { settings, client_secret: Some(secret.get()).filter(|typed| !typed.is_empty()) };
        submission.run(api::organization::set_sso(Some(&new)), move |_| {
            on_done.run(());
            on_close.run(());
        });
    };
    let field = move |label: &'static str, name, value, hint: &'static str| {
        view! { <TextField label value hint required=true error=submission.field_error(name) /> }.into_any()
    };
    let secret_hint =
        if has_client_secret { "One is saved. Leave this blank to keep it." } else { "Blank for a public client." };
    view! {
        <Dialog title="Single sign-on" description="Register this hub with your provider, with this redirect URI." wide=true on_close on_submit=submit>
            <CopyBlock label="Redirect URI" text=redirect_uri />
            {field("Issuer", "issuer", issuer, "As in https://id.example.com/realms/company.")}
            <div class="field-columns">
                {field("Client id", "client_id", client_id, "")}
                <TextField label="Client secret" value=secret kind="password" autocomplete="new-password" hint=secret_hint error=submission.field_error("client_secret") />
            </div>
            <div class="field-columns">
                {field("Email domains", "domains", domains, "Separated by commas.")}
                {field("Scopes", "scopes", scopes, "Some providers need groups.")}
                {field("Groups claim", "groups_claim", claim, "")}
            </div>
            {mapping_rows(mappings)}
            {switch("Create users at their first sign-in", "Otherwise only those who were invited get in.", creates_users, Signal::stored(false))}
            {switch("Require it", "Only administrators can then sign in with a password.", is_required, Signal::stored(false))}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Save"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}

fn mapping_rows(mappings: RwSignal<Vec<Mapping>>) -> AnyView {
    let groups = Remote::new(api::people::groups);
    let options = Signal::derive(move || {
        let groups = groups
            .value
            .get()
            .into_iter()
            .flatten()
            .filter(|group| !group.is_everyone)
            .map(|group| (group.id, group.name));
        [(String::new(), "Choose…".to_owned())].into_iter().chain(groups).collect::<Vec<_>>()
    });
    let row = move |mapping @ [claimed, group]: Mapping| {
        view! {
            <div class="mapping">
                <TextField label="Provider’s group" value=claimed required=true />
                <SelectField label="Group here" value=group options />
                <IconButton icon=LuX label="Remove the mapping" on_click=move || mappings.write().retain(|other| *other != mapping) />
            </div>
        }
    };
    let owner = Owner::current().unwrap_or_default();
    let add = move || mappings.write().push(owner.with(Mapping::default));
    view! {
        <For each=move || mappings.get() key=|mapping| *mapping children=row />
        <div class="row">
            <Button icon=LuPlus label="Map a group" on_click=add />
            <span class="muted">"At each sign-in, a user joins or leaves the mapped groups."</span>
        </div>
    }
    .into_any()
}
