graft_tablegen_pair(TGBase.td TGDialect dialect -dialect=tg)
graft_tablegen_pair(TGOps.td TGOps op)
