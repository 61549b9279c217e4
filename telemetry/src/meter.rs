//! The CPU and memory of this process, against what its container allows.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use millrace_protocol::Vitals;
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// CPU time is counted in hundredths of a second, so a shorter period would give mostly noise.
const SHORTEST_PERIOD: Duration = Duration::from_millis(800);
/// A container can be resized while it runs, but finding its limits takes many more reads.
const LIMITS_PERIOD: Duration = Duration::from_secs(60);

/// Measures only when it is read, so it wakes nothing.
pub struct Meter(Mutex<State>);

struct State {
    /// None on a platform that cannot be measured.
    system: Option<System>,
    vitals: Vitals,
    cpu_millis: u64,
    measured: Instant,
    limits_found: Instant,
}

impl Meter {
    pub fn new() -> Self {
        let started_at = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64);
        let (vitals, now) = (Vitals { started_at, ..Vitals::default() }, Instant::now());
        let mut state = State { system: System::new().ok(), vitals, cpu_millis: 0, measured: now, limits_found: now };
        state.measure();
        state.find_limits();
        Self(Mutex::new(state))
    }

    /// The CPU is the mean since the reading before.
    pub fn read(&self) -> Vitals {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let period = state.measured.elapsed();
        if period >= SHORTEST_PERIOD {
            let used = state.measure();
            state.vitals.cpu_percent = cpu_percent(used, period, state.vitals.cores);
        }
        if state.limits_found.elapsed() >= LIMITS_PERIOD {
            state.find_limits();
        }
        state.vitals
    }
}

impl Default for Meter {
    fn default() -> Self {
        Self::new()
    }
}

impl State {
    /// Gives the CPU time that was used since the last call.
    fn measure(&mut self) -> Duration {
        self.measured = Instant::now();
        if let (Some(system), Ok(pid)) = (&mut self.system, sysinfo::get_current_pid()) {
            let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu().with_memory();
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        }
        let before = self.cpu_millis;
        if let Some(process) = self.process() {
            (self.cpu_millis, self.vitals.memory_bytes) = (process.accumulated_cpu_time(), process.memory());
        }
        Duration::from_millis(self.cpu_millis.saturating_sub(before))
    }

    fn find_limits(&mut self) {
        self.limits_found = Instant::now();
        // This heeds a container's quota, and the cores that the process is pinned to.
        self.vitals.cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        let container = self.process().and_then(Process::cgroup_limits).map_or(u64::MAX, |limits| limits.total_memory);
        if let Some(system) = &mut self.system {
            system.refresh_memory();
            self.vitals.memory_limit_bytes = system.total_memory().min(container);
        }
    }

    fn process(&self) -> Option<&Process> {
        self.system.as_ref()?.process(sysinfo::get_current_pid().ok()?)
    }
}

fn cpu_percent(used: Duration, period: Duration, cores: u32) -> f32 {
    (100.0 * used.div_duration_f32(period * cores)).min(100.0)
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn cpu_is_a_share_of_all_cores() {
        let share = |used, cores| cpu_percent(Duration::from_millis(used), Duration::from_secs(2), cores);
        assert_eq!([share(0, 4), share(2000, 4), share(2010, 1)], [0.0, 25.0, 100.0]);
    }

    #[test]
    fn work_and_memory_show() {
        let (meter, began) = (Meter::new(), Instant::now());
        let before = meter.read();
        assert!(before.cores > 0 && before.memory_bytes > 0 && before.memory_limit_bytes > before.memory_bytes);
        let held = black_box(vec![1u8; 64 << 20]);
        while !matches!(meter.read(), now if now.cpu_percent > 0.0 && now.memory_bytes > before.memory_bytes + (32 << 20))
        {
            assert!(began.elapsed() < Duration::from_secs(60), "it still reads {:?}", meter.read());
        }
        drop(black_box(held));
    }
}
