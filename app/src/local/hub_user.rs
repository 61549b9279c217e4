//! The hub that the engine is registered with, and the user in whose name it publishes there.

use leptos::prelude::*;
use millrace_protocol::{Home, HubSignIn};

use super::ThisEngine;
use crate::api::{self, Submission};
use crate::kit::*;

#[component]
pub fn HubStatus() -> impl IntoView {
    let (engine, request, is_signing_in) = (ThisEngine::expect(), Submission::default(), RwSignal::new(false));
    let sign_out = move |_| request.run(api::home::set_hub_user(None), move |home| engine.0.value.set(Some(home)));
    let known = Memo::new(move |_| engine.0.value.get());
    let facts = move |Home { name, folder, hub, hub_user, .. }| {
        let user = match hub_user {
            Some(email) => view! { ", and publishes as " {email} ". " <button type="button" class="text-button" on:click=sign_out>"Sign out of the hub"</button> }.into_any(),
            None => view! { ". " <button type="button" class="text-button" on:click=move |_| is_signing_in.set(true)>"Sign in to the hub"</button> }.into_any(),
        };
        let hub = match hub {
            Some(url) => view! { "It is registered with " <a href=url.clone() rel="external">{url.clone()}</a> {user} }
                .into_any(),
            None => "It is not registered with a hub.".into_any(),
        };
        view! { <p class="muted home-facts"><strong>{name}</strong> " keeps its pipelines in " <code>{folder}</code> ". " {hub}</p> }
    };
    let close = Callback::new(move |()| is_signing_in.set(false));
    view! {
        {move || known.get().map(facts)}
        <ErrorBanner message=request.message() />
        {move || is_signing_in.get().then(|| untrack(|| sign_in_dialog(close, close)))}
    }
    .into_any()
}

/// Shows `dialog` once the engine has a user of the hub, and asks for one until then.
pub fn as_hub_user(on_close: Callback<()>, dialog: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    let engine = ThisEngine::expect();
    let has_user = Memo::new(move |_| engine.0.with(|home| home.hub_user.is_some()) == Some(true));
    let ask = move || sign_in_dialog(Callback::new(|()| ()), on_close);
    (move || if has_user.get() { untrack(&dialog) } else { untrack(ask) }).into_any()
}

fn sign_in_dialog(on_done: Callback<()>, on_close: Callback<()>) -> AnyView {
    let (engine, submission, has_token) = (ThisEngine::expect(), Submission::default(), RwSignal::new(false));
    let [email, password, token] = [(); 3].map(|()| RwSignal::new(String::new()));
    let on_submit = move || {
        let credentials = match has_token.get() {
            true => HubSignIn::Token { token: token.get() },
            false => HubSignIn::Password { email: email.get(), password: password.get() },
        };
        submission.run(api::home::set_hub_user(Some(&credentials)), move |home| {
            on_done.run(());
            engine.0.value.set(Some(home));
        });
    };
    let fields = move || {
        match has_token.get() {
        true => view! { <TextField label="API token" value=token kind="password" required=true hint="Create one on the hub, under API tokens." /> }.into_any(),
        false => view! {
            <TextField label="Email" value=email kind="email" required=true />
            <TextField label="Password" value=password kind="password" required=true hint="The engine makes an API token with it, and forgets it." />
        }
        .into_any(),
    }
    };
    view! {
        <Dialog title="Sign in to the hub" description="The engine publishes and downloads in this user's name, with their rights." on_close on_submit>
            {fields}
            <label class="row"><input type="checkbox" bind:checked=has_token />"Use an API token, as with single sign-on"</label>
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Sign in"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}
