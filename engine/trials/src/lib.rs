//! The trials that every connector is put through, and the bench that they run on. Only tests use this crate.
//!
//! A connector's tests implement [`OriginRig`] or [`DestinationRig`] on a real service behind a [`Link`], and name it in
//! [`origin_trials!`] or [`destination_trials!`].

mod bench;
mod certificates;
pub mod definitions;
pub mod destination;
mod ends;
mod link;
pub mod origin;

use std::time::{Duration, Instant};

pub use bench::{Bench, Ran, Running, pipeline, stage};
pub use certificates::Certificates;
pub use destination::DestinationRig;
pub use ends::{Feed, Sink, records};
pub use link::Link;
pub use origin::OriginRig;

/// Long, since a busy machine must not fail a test.
const PATIENCE: Duration = Duration::from_secs(90);

/// The address of a service that `scripts/services` has started.
pub fn service(name: &str) -> String {
    let variable = format!("MILLRACE_TEST_{}", name.to_uppercase());
    std::env::var(&variable)
        .unwrap_or_else(|_| panic!("{variable} is not set; run this under scripts/services, with {name}"))
}

/// A port for a stage that listens. It is below those that the kernel hands to clients and `scripts/services` takes.
pub fn free_port() -> u16 {
    use std::sync::atomic::{AtomicU32, Ordering};
    static ASKED: AtomicU32 = AtomicU32::new(0);
    let candidate =
        || 10_000 + ((std::process::id() % 35 * 200 + ASKED.fetch_add(1, Ordering::Relaxed)) % 7_000) as u16;
    let is_free = |port: &u16| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok();
    std::iter::repeat_with(candidate).find(is_free).expect("the search is endless")
}

#[track_caller]
pub fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// The figure, once it has not grown by more than `drift` in a second.
fn settled(drift: u64, figure: impl Fn() -> u64) -> u64 {
    until("a figure to stop growing", || {
        let before = figure();
        std::thread::sleep(Duration::from_secs(1));
        Some(figure()).filter(|after| after - before <= drift)
    })
}

/// Fails unless `got` has each of `0..count` and nothing else and, if `is_exact`, none of them twice.
#[track_caller]
fn assert_whole(mut got: Vec<i64>, count: i64, is_exact: bool) {
    let with_repeats = got.len();
    got.sort_unstable();
    got.dedup();
    let lost: Vec<_> = (0..count).filter(|id| got.binary_search(id).is_err()).take(10).collect();
    assert!(lost.is_empty(), "these and maybe more were lost: {lost:?}");
    assert_eq!(got.len() as i64, count, "some records were made up");
    assert!(!is_exact || with_repeats == got.len(), "{} records were repeated", with_repeats - got.len());
}

fn has_all(got: &[i64], count: i64) -> bool {
    let got: std::collections::HashSet<_> = got.iter().collect();
    (0..count).all(|id| got.contains(&id))
}

#[doc(hidden)]
#[macro_export]
macro_rules! trials {
    ($role:ident, $module:ident, $rig:expr, $($trial:ident),+) => {
        mod $module {
            use super::*;
            $(
                #[test]
                fn $trial() {
                    $crate::$role::$trial(&$rig);
                }
            )+
        }
    };
}
