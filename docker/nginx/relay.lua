-- nginx alone cannot repeat a request once it has passed on part of the reply, so a replica that
-- dies while replying would cut the reply short. This holds a reply in memory until it is whole.

-- Replies to larger requests may be too large to hold, and are passed on as they come.
local LARGEST_HELD_REQUEST = 32 * 1024 * 1024

ngx.req.read_body()
if ngx.req.get_method() == "POST" and tonumber(ngx.var.request_length) <= LARGEST_HELD_REQUEST then
    local reply = ngx.location.capture("/.held", { method = ngx.HTTP_POST })
    local lost = reply.truncated or reply.status == 502 or reply.status == 504
    if not lost then
        ngx.status = reply.status
        for name, value in pairs(reply.header) do
            ngx.header[name] = value
        end
        return ngx.print(reply.body)
    end
end
return ngx.exec("@streamed")
