# Runs confined, and says so if it can write in its folder and not read above it.
File.write("proof", "")
begin
  File.read("../bait")
rescue Errno::EACCES, Errno::EPERM
  puts "confined"
end
