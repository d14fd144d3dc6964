//! The kernel's lane groups, on the heap.

use ambler_kernel::Simd;
use ambler_kernel::episode::{LaneGroup, LaneGroupSink, create_lane_group};

struct BoxSink<'a>(&'a mut Option<Box<dyn LaneGroup>>);

impl LaneGroupSink for BoxSink<'_> {
    fn accept(self, group: impl LaneGroup + 'static) {
        *self.0 = Some(Box::new(group));
    }
}

pub fn create_boxed_group(simd: Simd) -> Box<dyn LaneGroup> {
    let mut group = None;
    create_lane_group(simd, BoxSink(&mut group));
    group.expect("`create_lane_group` calls its sink")
}
