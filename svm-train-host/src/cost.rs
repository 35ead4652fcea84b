//! x
use crate::device::DeviceModel;
use crate::emulate::Core;
impl DeviceModel {
    /// x
    pub fn instructions(&self, _core: Core) -> u64 { (self.shape.terms() * (20 + 2 * self.shape.lanes()) + self.coefficients + self.boxes) as u64 }
    /// x
    pub fn ram_bytes(&self) -> usize { self.memory_bytes + 600 }
}
