base: lua51
globals:
  base: { any: true }
  expert: { any: true }
  Field: { any: true }
  Proto: { any: true }
  ProtoExpert: { any: true }
  ProtoField: { any: true }
  register_postdissector: { any: true }
