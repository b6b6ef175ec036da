//! The verbs that plait lacks. Each must be here, or the real library would be given our handles.

use std::ffi::c_int;

use crate::errno::{EOPNOTSUPP, or_code, or_minus_one, or_null};

/// In C a caller may pass arguments that the callee does not take.
macro_rules! refuse {
    ($way:ident -> $result:ty: $($name:ident)*) => {
        exports! { $(fn $name() -> $result { $way(Err(EOPNOTSUPP)) })* }
    };
}

refuse! { or_null -> u64:
    ibv_alloc_dmah ibv_create_ah ibv_create_ah_from_wc ibv_create_srq ibv_import_device ibv_import_dm
    ibv_import_mr ibv_import_pd ibv_qp_to_qp_ex ibv_reg_dmabuf_mr ibv_reg_mr_ex
}

refuse! { or_code -> c_int:
    ibv_attach_mcast ibv_dealloc_dmah ibv_destroy_ah ibv_destroy_srq ibv_detach_mcast ibv_modify_srq
    ibv_query_ece ibv_query_port_speed ibv_query_srq ibv_set_ece ibv_unimport_dm ibv_unimport_mr ibv_unimport_pd
}

// For `ibv_rereg_mr`, -1 says that the region is as it was.
refuse! { or_minus_one -> c_int:
    ibv_dm_export_dmabuf_fd ibv_init_ah_from_wc ibv_rereg_mr ibv_resolve_eth_l2_from_gid
}

pub extern "C" fn post_srq_recv() -> c_int {
    or_code(Err(EOPNOTSUPP))
}
