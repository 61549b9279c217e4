//! The Users page.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuEllipsis, LuKeyRound, LuPencil, LuUserCheck, LuUserPlus, LuUserX};
use leptos::prelude::*;
use millrace_protocol::{Invitation, Member, MemberStatus, Role, Subject};

use super::roles::role_badges;
use super::user_form::user_dialog;
use super::{invitation_dialog, only_for};
use crate::api::{self, Live};
use crate::jobs::names;
use crate::kit::*;
use crate::page::{ConfirmDialog, Listing, PageHeader, rows, table};

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Status", ""), ("Roles", ""), ("Groups", ""), ("Last sign-in", ""), ("Actions", "actions")];

#[derive(Clone)]
enum Task {
    Edit(Option<Member>),
    ResetPassword(Member),
    SetActive(Member, bool),
}

#[component]
pub fn UsersPage() -> impl IntoView {
    let (listing, task) = (Listing::new(Subject::User, api::people::users), RwSignal::new(None));
    let invitation = RwSignal::new(None);
    let list = listing.view(
        "Search users",
        || ().into_any(),
        move |items| table("Users", COLUMNS, rows(items, |user| &user.id, move |user| row(user, task))),
    );
    let forget = Callback::new(move |()| invitation.set(None));
    view! {
        <div class="page">
            <PageHeader title="Users" text="Who can sign in, and what their roles let them do.">
                {only_for(Role::OrganizationAdministrator, move || view! {
                    <Button icon=LuUserPlus label="Invite user" primary=true on_click=move || task.set(Some(Task::Edit(None))) />
                })}
            </PageHeader>
            {list}
        </div>
        {move || task.get().map(|open| untrack(|| dialog(open, task, invitation)))}
        {move || invitation.get().map(|invitation| invitation_dialog(invitation, forget))}
    }
    .into_any()
}

fn row(user: Memo<Member>, task: RwSignal<Option<Task>>) -> AnyView {
    let cells = move || {
        let Member { name, email, status, roles, groups, is_system_administrator, signed_in_at, .. } = user.get();
        let (tone, status) = match status {
            MemberStatus::Active => (Tone::Success, "Active"),
            MemberStatus::Invited => (Tone::Warning, "Has a link"),
            MemberStatus::Deactivated => (Tone::Neutral, "Deactivated"),
        };
        view! {
            <td class="name">
                {name}
                <div class="detail">{email}{is_system_administrator.then_some(" · System administrator")}</div>
            </td>
            <td><StatusPill tone>{status}</StatusPill></td>
            <td>{role_badges(&roles)}</td>
            <td class="prose muted">{names(&groups)}</td>
            <td class="muted dash-if-empty">{signed_in_at.map(|ms| view! { <RelativeTime ms /> })}</td>
        }
    };
    let open = move |which: fn(Member) -> Task| move || task.set(Some(which(user.get())));
    let is_out = Memo::new(move |_| user.read().status == MemberStatus::Deactivated);
    let switch = move || {
        match is_out.get() {
        true => view! { <MenuItem icon=LuUserCheck on_click=open(|user| Task::SetActive(user, true))>"Activate"</MenuItem> }.into_any(),
        false => view! {
            <MenuItem icon=LuUserX danger=true on_click=open(|user| Task::SetActive(user, false))>"Deactivate"</MenuItem>
        }
        .into_any(),
    }
    };
    view! {
        <tr>
            {cells}
            <td class="actions">
                <Menu label=format!("Actions for {}", user.read().name) trigger=|| view! { <Icon icon=LuEllipsis /> }>
                    <MenuItem icon=LuPencil on_click=open(|user| Task::Edit(Some(user)))>"Edit"</MenuItem>
                    <MenuItem icon=LuKeyRound disabled=is_out on_click=open(Task::ResetPassword)>"Reset password"</MenuItem>
                    {switch}
                </Menu>
            </td>
        </tr>
    }
    .into_any()
}

fn dialog(open: Task, task: RwSignal<Option<Task>>, invitation: RwSignal<Option<Invitation>>) -> AnyView {
    let (live, on_close) = (Live::expect(), Callback::new(move |()| task.set(None)));
    let (action, consequence, harmless, name, request) = match open {
        Task::Edit(edited) => {
            let on_done = move |link| {
                task.set(None);
                invitation.set(link);
                live.refresh(Subject::User);
            };
            return user_dialog(edited, Callback::new(on_done), on_close);
        }
        Task::ResetPassword(Member { id, name, .. }) => {
            let show = move |link| _ = invitation.try_set(Some(link));
            let request = Callback::new(move |()| api::people::reset_password(&id).map_ok(show).boxed_local());
            let consequence =
                "Their password and their sessions end at once. You get a link at which they choose another.";
            ("Reset password", consequence, false, name, request)
        }
        Task::SetActive(Member { id, name, .. }, is_active) => {
            let request = Callback::new(move |()| api::people::set_active(&id, is_active).map_ok(drop).boxed_local());
            let (action, consequence) = match is_active {
                true => ("Activate", "They can sign in again, with the roles and permissions that they had."),
                false => (
                    "Deactivate",
                    "They are signed out, their API tokens are revoked, and their schedules fail. Jobs that they started \
                     run on, but move to no other engine until someone synchronizes them.",
                ),
            };
            (action, consequence, is_active, name, request)
        }
    };
    let (title, on_done) = (format!("{action}: {name}"), move || live.refresh(Subject::User));
    view! { <ConfirmDialog title consequence action harmless request on_done on_close /> }.into_any()
}
